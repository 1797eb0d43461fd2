"""The status of many notes at once."""

from __future__ import annotations

from collections.abc import Sequence

from msgspec.structs import replace

from jouet.notes import glance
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
    objection: str | None = None


def check_notes(index: Index, ids: Sequence[str] = ()) -> list[Checked]:
    """The notes with those ids, or else all but the archived ones and the drafts."""
    named = {note.id: note for note in map(index.get, ids)}
    notes = [*named.values()] or [n for n in index.notes() if not (n.archived or n.proposed)]
    doubtful = {} if named else glance.doubtful(index.code, notes)
    checked = []
    for note in notes:
        # An objection is to one version of all the deps together.
        deps = note.deps if note.objections else doubtful.get(note.id, note.deps)
        if not (deps or note.retired or note.objections):
            checked.append(Checked(note.id, note.title, "fresh"))
            continue
        verdict = judge(index.code, replace(note, deps=deps))
        moved = tuple(Moved(move.dep.path, move.dep.symbol, move.path) for move in verdict.moved)
        why = verdict.objection.why if verdict.objection else None
        checked.append(Checked(note.id, note.title, verdict.status, verdict.changed, moved, why))
    return checked
