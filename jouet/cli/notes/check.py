"""`jouet notes check`"""

from __future__ import annotations

from collections import Counter
from typing import Annotated

import typer

from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.notes import index
from jouet.notes.checking import check_notes
from jouet.text import count


def check(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="Check only these notes.")
    ] = None,
    strict: Annotated[
        bool, typer.Option("--strict", help="Exit 1 if a note is stale, violated or broken.")
    ] = False,
) -> None:
    """Show which notes are stale in this worktree, and what changed."""
    notes, damaged = index.using(
        here.caller(), lambda found: (check_notes(found, ids or ()), found.damaged()), words=False
    )
    warn(*damaged)
    rows = [
        (note.id, note.status, note.title, note.objection or ", ".join(map(str, note.changed)))
        for note in notes
        if ids or note.status != "fresh"
    ]
    statuses = Counter(note.status for note in notes)
    tally = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
    show(
        {"notes": notes},
        Table(("id", "status", "title", "changed"), rows),
        f"{count(len(notes), 'note')}: {tally}" if notes else "No notes to check.",
        exit_code=int(strict and not statuses.keys() <= {"fresh", "invalid"}),
        keep="notes",
    )
