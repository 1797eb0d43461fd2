"""Implement `jouet state`."""

import json
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jouet.base import files
from jouet.base.errors import NotFound, Precondition
from jouet.base.text import count, printable, shorten, some, unicode
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.notes import index_update
from jouet.sync import repository, state_archives

app = output.group()

Name = Annotated[str | None, Argument(metavar="[COLLECTION]", help="Such as handoffs.")]
Yes = Annotated[bool, Option("--yes", "-y", help="Don't ask.")]
GC = "git deletes the old objects within two weeks, or at once with `git gc --prune=now`."
LEFT = "A remote that no longer syncs keeps its copy of {}; to erase it, `jouet sync enable` first."


@app.callback()
def state() -> None:
    """See, back up and erase what jouet stores in this repository."""


@app.command("show")
def show_state(
    collection: Name = None,
    id: Annotated[
        str | None, Argument(metavar="[ID]", help="One of that collection's records.")
    ] = None,
) -> None:
    """Show the collections, one's records, or one record."""
    checkout = here.checkout(needs_settings=False)
    if collection is None:
        summaries, saved = (
            list(state_archives.summaries(checkout)),
            len(checkout.snapshots().list()),
        )
        warn(*(problem for summary in summaries for problem in summary.problems))
        rows = [(one.name, one.records) for one in summaries] + [("snapshots", saved)] * bool(saved)
        table = Table(("Collection", "Records"), rows, "Nothing is stored here.")
        show({"collections": summaries, "snapshots": saved}, table)
    records, damaged = state_archives.records(checkout, *state_archives.names(checkout, collection))
    warn(*damaged)
    if id is None:
        lines = [(key, shorten(json.dumps(record), 100)) for key, record in records.items()]
        show(
            {"records": records, "damaged": damaged}, Table(("ID", "Record"), lines, "No records.")
        )
    if id not in records:
        raise NotFound(f"{collection} has no record {id} that can be read")
    show({"id": id, "record": records[id]}, json.dumps(records[id], indent=2))


@app.command()
def log(
    collection: Name = None,
    limit: Annotated[int, Option("--limit", "-n", min=0, help="Of each; 0 for all.")] = 20,
) -> None:
    """Show each collection's changes, newest first."""
    changes, more = state_archives.log(
        here.checkout(needs_settings=False), collection, limit or None
    )
    rows = [(one.collection, one.commit[:12], one.message, some(one.changed)) for one in changes]
    show(
        {"changes": changes, "more": more},
        Table(("Collection", "Commit", "Change", "Records"), rows, "Nothing is stored here."),
        "Older changes are left out; `--limit 0` shows all." if more else "",
    )


@app.command()
def export(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="Default: print it.")] = None,
    with_changes: Annotated[
        bool, Option("--with-changes", help="Add saved uncommitted work, unredacted.")
    ] = False,
) -> None:
    """Write the current records as one JSON document."""
    checkout = here.checkout(needs_settings=False)
    document, left_out = state_archives.export(checkout, with_changes=with_changes)
    saved = len(checkout.snapshots().list()) if document.snapshots else 0
    warn(*left_out)
    if file is None or str(file) == "-":
        sys.stdout.buffer.write(state_archives.encode(document))
        return
    state_archives.write(document, file)
    records = sum(map(len, document.collections.values()))
    data = {"path": unicode(file.absolute()), "records": records, "left_out": left_out}
    written = count(records, "record") + f" and {count(saved, 'snapshot')}" * with_changes
    show(data | {"snapshots": saved or None}, f"Wrote {written} to {printable(unicode(file))}.")


@app.command("import")
def import_state(
    file: Annotated[Path, Argument(metavar="FILE", help="An export; - reads standard input.")],
    replace: Annotated[bool, Option("--replace", help="Prefer its version of a record.")] = False,
) -> None:
    """Add an export's records to this repository. Nothing is deleted."""
    checkout = here.checkout(needs_settings=False)
    document = state_archives.read(files.given(file))
    done = state_archives.load(checkout, document, replace=replace)
    verb = "Replaced" if replace else "Kept the version here, which `--replace` would not, of"
    show(
        done,
        f"Added {count(done.added, 'record')} and {count(done.snapshots, 'snapshot')}.",
        f"{verb}: {printable(some(done.differing))}." if done.differing else "",
    )


@app.command()
def compact(yes: Yes = False) -> None:
    """Erase the history of every collection, and with it all deleted records."""
    checkout = here.checkout()
    targets = repository.targets(checkout, prompts=sys.stdin.isatty())
    where = "".join(f", and by a forced push in {target.label}" for target in targets)
    _agree(f"erase the history of jouet's records here{where}", yes)
    result = state_archives.compact(checkout, targets)
    if checkout.caller.worktree:
        index_update.erase(checkout.caller)
    refused, left = result.refused, result.left_on_remotes
    warn(*refused)
    data = {
        "compacted": state_archives.names(checkout),
        "refused": refused,
        "left_on_remotes": left,
    }
    show(
        data | {"remotes": [target.label for target in targets]},
        "Compacted what could be read." if refused else "Compacted.",
        LEFT.format(printable(some(left))) if left else "",
        GC,
        exit_code=int(bool(refused)),
    )


@app.command()
def repair() -> None:
    """Rebuild a damaged private store from what can still be read of it."""
    store = here.checkout(needs_settings=False).private_store
    if not store.damage():
        show({}, "The private store is sound.")
    aside = store.rebuild()
    store.take_events()
    here.checkout(needs_settings=False)  # Opening it makes the spare copies again.
    lost = aside and f"What could not be read is left in {printable(unicode(aside))}."
    show({"rebuilt": True, "set_aside": aside and unicode(aside)}, "Rebuilt.", lost or "")


@app.command()
def purge(yes: Yes = False) -> None:
    """Remove jouet's refs, files and hooks from this repository. Remotes keep their copies."""
    from jouet.setup.purge import Traces

    traces = Traces.find(here.checkout())
    paths = [unicode(path) for path in (*traces.paths, *traces.edited)]
    if not (traces.refs or paths):
        show({}, "There is no trace of jouet here.")
    saved = count(len(traces.checkout.snapshots().list()), "snapshot")
    lost = f"this repository's handoffs, code notes, undo history and {saved} of uncommitted work"
    if not (yes or output.as_json):
        warn(*map(printable, traces.listing()))
    _agree(f"delete {lost}", yes)
    traces.remove()
    again = "Your agents' hooks will write here again, unless you run `jouet setup --uninstall`."
    again *= traces.will_return()
    recall = "Past sessions are remembered elsewhere; `jouet recall --forget ID` erases one."
    show({"refs": traces.refs, "paths": paths}, "Purged.", GC, recall, again)


def _agree(action: str, yes: bool) -> None:
    if not output.confirm(printable(f"This will {action}. Go on?"), yes=yes):
        raise Precondition(f"nothing was changed; this would {action}", hint="`--yes` agrees")
