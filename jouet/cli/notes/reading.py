"""Implement `jouet notes list`, `show`, `export`, `check`, `find` and `drilldown`."""

from __future__ import annotations

import json
from collections import Counter
from typing import Annotated

import msgspec
import typer
from typer import Argument, Option

from jouet.base.text import count
from jouet.cli import here, output
from jouet.cli.output import Table, show, warn
from jouet.notes import index
from jouet.notes.checking import check_notes
from jouet.notes.draft import kind_named
from jouet.notes.freshness import Status
from jouet.notes.listing import listing, render, shown


def list_notes(
    kind: Annotated[str | None, Option(help="Only map, howto, rule or behavior.")] = None,
    status: Annotated[Status | None, Option(help="Only the notes with this status.")] = None,
    archived: Annotated[bool, Option("--archived", help="The archived notes instead.")] = False,
) -> None:
    """List the notes, with their status in this worktree."""
    only = kind_named(kind) if kind else None
    found = listing(here.caller(), kind=only, status=status, archived=archived)
    warn(*found.damaged)
    notes = [
        {
            "id": note.id,
            "kind": note.kind,
            "status": verdict.status,
            "title": note.title,
            "deps": [{"path": dep.path, "symbol": dep.symbol} for dep in note.deps],
            "archived": note.archived,
        }
        for note, verdict in found.notes
    ]
    columns = ("id", "kind", "status", "title")
    rows = [[note[column] for column in columns] for note in notes]
    table = Table(
        columns, rows, "No notes. `jouet notes import` or `jouet notes add FILE` makes some."
    )
    show({"notes": notes}, table, keep="notes")


def show_note(id: Annotated[str, Argument(help="A note's id, or the start of it.")]) -> None:
    """Show a note, what it rests on and its history."""
    found = shown(here.caller(), id)
    data = msgspec.to_builtins(found.note) | msgspec.to_builtins(found.verdict)
    output.show(data, render(found))


def export() -> None:
    """Print every note, archived ones too, as a line that `jouet notes add` takes back."""
    notes, damaged = index.using(here.caller(), lambda mirror: (mirror.notes(), mirror.damaged()))
    warn(*damaged)
    lines = "\n".join(json.dumps(msgspec.to_builtins(note)) for note in notes)
    show({"notes": notes}, lines, exit_code=int(bool(damaged)))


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
        if ids or note.status not in ("fresh", "dated")
    ]
    statuses = Counter(note.status for note in notes)
    tally = ", ".join(f"{number} {status}" for status, number in sorted(statuses.items()))
    show(
        {"notes": notes},
        Table(("id", "status", "title", "changed"), rows),
        f"{count(len(notes), 'note')}: {tally}" if notes else "No notes to check.",
        exit_code=int(strict and not statuses.keys() <= {"fresh", "dated", "invalid"}),
        keep="notes",
    )


def find(
    symbol: Annotated[str, typer.Argument(help="A name, Class.method or PATH:SYMBOL.")],
) -> None:
    """Show a definition, its callers and callees, and its notes."""
    from jouet.notes import code_lookup

    found = code_lookup.find(here.checkout(), symbol)
    output.show(found, code_lookup.render(found))


def drilldown_note(
    id: Annotated[str, typer.Argument(help="A note's id, or the start of it.")],
) -> None:
    """Show a note with the code that it rests on."""
    from jouet.notes import code_lookup

    found = code_lookup.drilldown(here.checkout(), id)
    output.show(found, code_lookup.render(found))
