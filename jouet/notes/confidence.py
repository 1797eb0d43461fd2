"""How what happens to a note moves the trust in it."""

from __future__ import annotations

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
