"""Folding a newly learned note into a stored one on the same subject."""

from __future__ import annotations

from collections.abc import Iterable

from msgspec.structs import replace

from jouet.notes import intake
from jouet.notes.draft import MAX_ANSWERS
from jouet.notes.record import Note, Revision
from jouet.notes.search.terms import terms

NEAR_DUPLICATE = 0.5
"""The share of the words in their titles and answers that two notes have in common."""


def twin(note: Note, others: Iterable[Note]) -> str | None:
    """The id of its nearest near-duplicate."""
    own = _words(note)
    alike = (
        (_jaccard(own, _words(other)), other.id) for other in others if other.kind == note.kind
    )
    share, id = max(alike, default=(0, None))
    return id if share >= NEAR_DUPLICATE else None


def folded(old: Note, new: Note, *, extending: bool) -> Note:
    """`old`, with its id, source and standing, and the text of `new`."""
    why = f"{'extended' if extending else 'merged with a near-duplicate'} from {_origin(new)}"
    if any(entry.why == why and entry.body == new.body for entry in old.history):
        return old
    answers = tuple(dict.fromkeys((*old.answers, *new.answers)))[:MAX_ANSWERS]
    if old.source.type == "human" and not extending and old.body != new.body:
        # The model didn't write this to replace a person's words, so its own go into the history.
        aside = Revision(new.updated_at, why, new.title, new.body)
        return replace(old, answers=answers, updated_at=aside.at, history=(*old.history, aside))
    if (old.title, old.body, old.answers) == (new.title, new.body, answers) and _covers(old, new):
        return old
    merged = replace(
        old,
        title=new.title,
        body=new.body,
        answers=answers,
        deps=new.deps,
        updated_at=new.updated_at,
        verified_at=new.verified_at,
        verified_commit=new.verified_commit,
        history=(*old.history, intake.revision(old, new, why)),
    )
    return intake.without_outdated(old, merged)


def _covers(old: Note, new: Note) -> bool:
    verified = {(dep.pointer, hash) for dep in old.deps for hash in dep.hashes}
    return all((dep.pointer, dep.hashes[-1]) in verified for dep in new.deps)


def _origin(note: Note) -> str:
    where = "session" if note.source.type == "agent" else note.source.type
    return f"{where} {note.source.ref or ''}".strip()


def _words(note: Note) -> set[str]:
    return set(terms("\n".join((note.title, *note.answers))).words)


def _jaccard(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)
