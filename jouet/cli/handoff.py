"""Implement `jouet handoff`."""

from pathlib import Path
from typing import Annotated, NoReturn

from typer import Option

from jouet.base import files
from jouet.base.errors import Usage
from jouet.base.text import ago, count, printable, shorten
from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.handoff import markdown, store, write
from jouet.handoff.record import SavedChanges
from jouet.handoff.write import MAX_NOTE, Request, hand_off
from jouet.store.checkout import Checkout


def handoff(
    output: Annotated[
        str | None,
        Option(
            "--output",
            "-o",
            metavar="FILE",
            help="Write here instead of into the repository: markdown, .json, or - to only print.",
        ),
    ] = None,
    note: Annotated[
        str | None,
        Option(
            "--note",
            "-m",
            metavar="TEXT",
            help="Your own account of the work; - reads standard input.",
        ),
    ] = None,
    with_changes: Annotated[
        bool,
        Option(
            "--with-changes",
            help="Also save unpushed commits and uncommitted work, from now on.",
        ),
    ] = False,
    stop_changes: Annotated[
        bool, Option("--stop-changes", help="Have later handoffs of this branch save no work.")
    ] = False,
    no_pr: Annotated[bool, Option("--no-pr", help="Don't ask GitHub about the branch.")] = False,
    session: Annotated[
        str | None, Option(metavar="ID", help="The agent session that is handing off.")
    ] = None,
    list_all: Annotated[bool, Option("--list", help="List the repository's handoffs.")] = False,
    forget: Annotated[
        str | None, Option(metavar="ID", help="Delete a handoff and the changes that it saved.")
    ] = None,
) -> None:
    """Record this checkout for the next session, which reads it with `jouet pickup`."""
    writing = output is not None or note is not None or with_changes
    if list_all + (forget is not None) + stop_changes + writing > 1:
        raise Usage("--list, --forget and --stop-changes take no other option")
    checkout = here.checkout()
    if list_all:
        show_list(checkout)
    if forget is not None:
        id = write.forget(checkout, forget)
        show({"forgotten": id}, f"Forgot handoff {id}.")
    if stop_changes:
        stopped = write.stop_saving(checkout)
        said = "Later handoffs of this branch save no work. What is saved stays until it expires."
        show({"stopped": stopped}, said if stopped else "This branch's work was not being saved.")
    if note == "-":
        note = files.read_start(files.STDIN, MAX_NOTE)

    if output is not None and (not output or output.endswith("/")):
        raise Usage("-o takes a file's name, or -")
    file = Path(output) if output not in (None, "-") else None
    request = Request(note=note, with_changes=with_changes, pr=not no_pr, session=session)
    written = hand_off(checkout, request, file=file, as_latest=output is None)
    route: list[str] = []
    if written.handoff.changes:
        from jouet.sync import saved_work

        written = saved_work.with_route(checkout, written)
        route += saved_work.describe(written)
    warn(*written.warnings)
    if written.path is None:
        show(
            written, markdown.facts(written.handoff, all_in="the same command with --json"), *route
        )
    show(
        written,
        markdown.facts(written.handoff, all_in=markdown.json_command(written.handoff, file)),
        f"\nSaved as {written.handoff.id} in {printable(written.path)}",
        f"Removed {count(len(written.expired), 'old handoff')}." if written.expired else "",
        *route,
    )


def show_list(checkout: Checkout) -> NoReturn:
    handoffs, damaged = store.newest_first(checkout)
    warn(*damaged)
    rows = [
        (
            handoff.id,
            ago((checkout.now() - handoff.written_at).total_seconds()),
            handoff.title,
            handoff.worktree,
            handoff.changes and _saved(handoff.changes),
            handoff.note and shorten(" ".join(handoff.note.split()), 60),
        )
        for handoff in handoffs
    ]
    columns = ("ID", "Written", "Branch", "Worktree", "Changes", "Note")
    show(
        {"handoffs": handoffs, "damaged": damaged},
        Table(columns, rows, "No handoffs yet; `jouet handoff` writes one."),
    )


def _saved(changes: SavedChanges) -> str:
    return changes.amount if changes.commits else count(changes.paths, "saved file")
