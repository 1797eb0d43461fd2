"""Record that a note helped or was wrong, and adjust the confidence in it."""

from __future__ import annotations

from datetime import datetime

from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.base.redact import holds_secret
from jouet.notes import store
from jouet.notes.record import Note, Retirement, Revision
from jouet.store.checkout import Checkout

GAIN = 0.05
LOSS = 0.25
RETIRE_BELOW = 0.3
DECAY = 0.05
DECAY_FROM_UNUSED = 5
DECAY_FLOOR = 0.4


def raised(confidence: float) -> float:
    return _settled(confidence + GAIN)


def lowered(confidence: float) -> float:
    return _settled(confidence - LOSS)


def decayed(confidence: float, unused: int) -> float:
    """After `unused` sessions in a row had no use for the note, which doesn't make it wrong."""
    if unused < DECAY_FROM_UNUSED or confidence <= DECAY_FLOOR:
        return confidence
    return _settled(max(confidence - DECAY, DECAY_FLOOR))


def retires(confidence: float) -> bool:
    return confidence < RETIRE_BELOW


def _settled(confidence: float) -> float:
    """Rounded, so that no error of floating point decides which side of the threshold it is on."""
    return round(min(max(confidence, 0.0), 1.0), 4)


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
        trust = (raised if helpful else lowered)(trust)
    note = replace(note, confidence=trust, updated_at=now)
    if correction:
        history = (*note.history, Revision(now, CORRECTION + correction))
        corrections = [at for at, entry in enumerate(history) if entry.why.startswith(CORRECTION)]
        oldest = corrections[:-CORRECTIONS_KEPT]
        note = replace(note, history=tuple(e for at, e in enumerate(history) if at not in oldest))
    if doubted and retires(trust):
        note = replace(note, retired=Retirement(now, CORRECTION + correction, everywhere=True))
    return note


def _checked(correction: str) -> str:
    if len(correction) > MAX_CHARACTERS:
        raise Precondition(f"correction: it is longer than {MAX_CHARACTERS} characters")
    if holds_secret(correction):
        raise Precondition("correction: it holds a secret", hint="say it without the value")
    return correction.encode(errors="replace").decode().strip()
