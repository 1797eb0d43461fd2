"""What a request for notes gets back."""

from __future__ import annotations

from typing import Literal

import msgspec

from jouet.notes.freshness import Change, Status, Verdict
from jouet.notes.record import Kind, Note, Place
from jouet.records import Record

Miss = Literal[
    "no_notes", "no_match", "below_gate", "only_stale", "already_served", "over_budget", "not_ready"
]


class Served(Record, frozen=True):
    """A note as it stands in this worktree."""

    id: str
    title: str
    status: Status
    kind: Kind
    body: str
    deps: tuple[Place, ...]
    """Where its code is now, which after a move is not where the body says."""
    changed: tuple[Change, ...] = ()
    moved: tuple[Place, ...] = ()
    archived: str | None = None
    retired: str | None = None
    objection: str | None = None
    """Each of these three holds the reason."""
    fixed: bool = False
    proposed: bool = False

    @classmethod
    def of(cls, note: Note, verdict: Verdict) -> Served:
        moves = {move.dep: Place(move.path, move.dep.symbol) for move in verdict.moved}
        return cls(
            note.id,
            note.title,
            verdict.status,
            note.kind,
            note.body,
            tuple(moves.get(dep) or Place(dep.path, dep.symbol) for dep in note.deps),
            verdict.changed,
            tuple(moves.values()),
            note.archived.why or "no reason given" if note.archived else None,
            note.retired.why if note.retired and verdict.status == "invalid" else None,
            verdict.objection.why if verdict.objection else None,
            note.fixed,
            note.proposed,
        )


class Answer(msgspec.Struct, frozen=True):
    notes: tuple[Served, ...] = ()
    left_out: tuple[str, ...] = ()
    """The ids of the notes that the budget had no room for."""
    more: bool = False
    """Whether a lookup matched more notes than its limit."""
    miss: Miss | None = None
    """Why there are no notes."""
