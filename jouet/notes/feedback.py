"""What a reader says of a note: that it helped, or what is wrong with it."""

from __future__ import annotations

from datetime import datetime

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import Precondition
from jouet.notes import confidence, store
from jouet.notes.record import Note, Retirement, Revision
from jouet.redact import holds_secret

MAX_CHARACTERS = 1000
CORRECTIONS_KEPT = 10
CORRECTION = "correction: "


def give(checkout: Checkout, id: str, *, helpful: bool, correction: str | None = None) -> str:
    """Record it, and say in a line what came of it."""
    said = _checked(correction or "")
    id = store.get(checkout, id).id
    if not (helpful or said):  # It may be true, and only beside the point.
        return f"Note {id} is unchanged. If it is wrong, give a correction."

    note = store.change_one(
        checkout,
        id,
        lambda note: _after(note, helpful, said, checkout.now()),
        f"Take feedback on note {id}",
    )
    retired = ", and is retired" if note.retired and note.retired.everywhere else ""
    kept = " The correction is in its history." if said else ""
    return f"Note {id} now has confidence {note.confidence:g}{retired}.{kept}"


def _after(note: Note, helpful: bool, correction: str, now: datetime) -> Note:
    # A behavior says what the code must do, so a reader who finds otherwise doesn't refute it.
    doubted = not helpful and note.kind != "behavior"
    trust = note.confidence
    if helpful or doubted:
        trust = (confidence.raised if helpful else confidence.lowered)(trust)
    note = replace(note, confidence=trust, updated_at=now)
    if correction:
        history = (*note.history, Revision(now, CORRECTION + correction))
        corrections = [at for at, entry in enumerate(history) if entry.why.startswith(CORRECTION)]
        oldest = corrections[:-CORRECTIONS_KEPT]
        note = replace(note, history=tuple(e for at, e in enumerate(history) if at not in oldest))
    if doubted and confidence.retires(trust):
        note = replace(note, retired=Retirement(now, CORRECTION + correction, everywhere=True))
    return note


def _checked(correction: str) -> str:
    if len(correction) > MAX_CHARACTERS:
        raise Precondition(f"correction: it is longer than {MAX_CHARACTERS} characters")
    if holds_secret(correction):
        raise Precondition("correction: it holds a secret", hint="say it without the value")
    return correction.encode(errors="replace").decode().strip()
