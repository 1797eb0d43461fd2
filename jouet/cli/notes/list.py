from typing import Annotated

from typer import Option

from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.notes.draft import kind_named
from jouet.notes.freshness import Status
from jouet.notes.listing import listing


def list(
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
    table = Table(columns, rows, "No notes. `jouet notes add FILE` stores some.")
    show({"notes": notes}, table, keep="notes")
