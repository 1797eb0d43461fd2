"""Implement `jouet snapshots`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from jouet.base.text import ago, count, printable, some, unicode
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.snapshots import store
from jouet.store import plain_folder
from jouet.store.checkout import Checkout

app = output.group()

Id = Annotated[str, Argument(metavar="ID", help="As `jouet snapshots` lists it, or its start.")]
IdOrNewest = Annotated[
    str | None,
    Argument(metavar="[ID]", help="By default, the newest from before a command here."),
]
To = Annotated[
    Path | None, Option(metavar="DIR", help="Write the files into this new or empty folder.")
]
All = Annotated[
    bool, Option("--all", help="Also the files that the command was not expected to touch.")
]


@app.callback(invoke_without_command=True)
def snapshots(context: Context) -> None:
    """List this repository's saved uncommitted work, newest first."""
    if not context.invoked_subcommand:
        listing()


@app.command("list")
def listing() -> None:
    """List the snapshots, as a bare `jouet snapshots` does."""
    checkout = _checkout()
    found = checkout.snapshots().list()
    warn(*found.damaged.values())
    saved = [
        replace(
            one,
            branch=one.branch and unicode(one.branch),
            paths=tuple(map(unicode, one.paths)),
            left_out=tuple(map(unicode, one.left_out)),
            at_risk=tuple(map(unicode, one.at_risk)),
            submodule=one.submodule and unicode(one.submodule),
        )
        for one in found
    ]
    rows = [
        (
            one.id,
            ago((checkout.now() - one.created).total_seconds()),
            one.branch,
            f"{one.label}, in {one.submodule}" if one.submodule else one.label,
            some(one.at_risk or one.paths, 3),
            f"until {one.expires.astimezone():%Y-%m-%d}",
        )
        for one in saved
    ]
    table = Table(("id", "saved", "branch", "why", "files", "kept"), rows, "No snapshots.")
    show({"snapshots": saved, "damaged": found.damaged}, table)


@app.command()
def restore(id: IdOrNewest = None, to: To = None, everything: All = False) -> None:
    """Bring saved work into this worktree, or change nothing if other work is in the way."""
    from jouet.handoff import lineage

    checkout = _checkout()
    is_named, id = id is not None, store.find(checkout, id)
    if to:
        done = store.export(checkout, id, to)
    else:
        done = store.restore(checkout, id, everything=everything)
        lineage.note_restored_by_id(checkout, id)
    groups = {"Restored": done.written, "Merged": done.merged, "Already had": done.unchanged}
    lines = [
        printable(f"{verb} {count(len(paths), 'file')}: {some(paths)}")
        for verb, paths in groups.items()
        if paths
    ]
    if done.not_restored:
        others = count(len(done.not_restored), "other file")
        lines.append(
            f"The snapshot also holds {others}, saved in case; `--all` restores those too."
        )
    which = (
        "" if is_named else f"The newest snapshot is {id}, {checkout.snapshots().get(id).label}."
    )
    show({"id": id, **asdict(done)}, printable(which), *(lines or ["The snapshot holds no files."]))


@app.command()
def drop(id: Id) -> None:
    """Delete a snapshot."""
    checkout = _checkout()
    id = store.find(checkout, id)
    store.drop(checkout, id)
    show({"dropped": id}, f"Dropped {id}.")


def _checkout() -> Checkout:
    caller = here.caller(needs_settings=False)
    return Checkout.of(plain_folder.opened(caller) or caller)
