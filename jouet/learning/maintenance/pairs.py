"""Folding a duplicate into the note that survives it. Nothing is stored."""

from __future__ import annotations

from typing import NamedTuple

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.learning.maintenance.traits import by_a_person
from jouet.notes import intake
from jouet.notes.code import Code
from jouet.notes.draft import MAX_ANSWERS
from jouet.notes.record import Archival, Dep, Note, Revision


class Pair(NamedTuple):
    survivor: Note
    duplicate: Note

    @classmethod
    def of(cls, *notes: Note) -> Pair:
        """A person's note survives, or else the older."""
        return cls(
            *sorted(notes, key=lambda note: (not by_a_person(note), note.created_at, note.id))
        )

    @property
    def deps(self) -> tuple[Dep, ...]:
        own = {dep.pointer for dep in self.survivor.deps}
        return (*self.survivor.deps, *(d for d in self.duplicate.deps if d.pointer not in own))

    @property
    def parted(self) -> bool:
        """Whether they were merged once, and someone took that back."""
        return any(
            entry.why.endswith(_duplicate_of(other))
            for note, other in (self, self[::-1])
            for entry in note.history
        )


def fold(checkout: Checkout, code: Code, pair: Pair, why: str, title: str, body: str) -> Pair:
    """The survivor with this text and what both answer and rest on, and the other archived."""
    survivor, duplicate = pair
    now = checkout.now()
    merged = replace(
        survivor,
        answers=tuple(dict.fromkeys(survivor.answers + duplicate.answers))[:MAX_ANSWERS],
        deps=pair.deps,
        links=tuple(link for link in survivor.links if link != duplicate.id),
        updated_at=now,
    )
    if (title, body) == (survivor.title, survivor.body):
        merged = replace(merged, history=(*merged.history, Revision(now, why)))
    else:
        merged = intake.rewritten(checkout, code, merged, why=why, title=title, body=body)
    archival = Archival(now, _duplicate_of(survivor))
    return Pair(merged, replace(duplicate, archived=archival, updated_at=now))


def _duplicate_of(note: Note) -> str:
    return f"a duplicate of {note.id}"
