"""The status of many notes at once."""

from __future__ import annotations

from collections.abc import Sequence

from jouet.notes.freshness import Change, Status, judge
from jouet.notes.index import Index
from jouet.records import Record


class Moved(Record, frozen=True):
    path: str
    symbol: str | None
    to: str


class Checked(Record, frozen=True):
    id: str
    title: str
    status: Status
    changed: tuple[Change, ...] = ()
    moved: tuple[Moved, ...] = ()


def check_notes(index: Index, ids: Sequence[str] = ()) -> list[Checked]:
    """The notes with those ids, or else all that are not archived."""
    named = {note.id: note for note in map(index.get, ids)}
    checked = []
    for note in named.values() or [note for note in index.notes() if not note.archived]:
        verdict = judge(index.code, note)
        moved = tuple(Moved(move.dep.path, move.dep.symbol, move.path) for move in verdict.moved)
        checked.append(Checked(note.id, note.title, verdict.status, verdict.changed, moved))
    return checked
