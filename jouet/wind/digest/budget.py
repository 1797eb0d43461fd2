"""How many tokens a text may take, and the steps in which a digest is cut to fit."""

from __future__ import annotations

from collections.abc import Callable
from string import ascii_lowercase
from typing import NamedTuple

_PROSE = (ascii_lowercase + " ").encode()


class Cut(NamedTuple):
    items: int
    phases: int
    activities: int
    examples: int


STEPS = (
    Cut(40, 60, 12, 3),
    Cut(25, 40, 8, 1),
    Cut(20, 30, 6, 0),
    Cut(12, 20, 4, 0),
    Cut(8, 12, 4, 0),
    Cut(5, 6, 3, 0),
    Cut(3, 3, 2, 0),
    Cut(2, 0, 0, 0),
    Cut(1, 0, 0, 0),
    Cut(0, 0, 0, 0),
)


def tokens(text: str) -> int:
    """On the high side: one for three lowercase letters or spaces, and one for any other byte."""
    data = text.encode()
    others = len(data.translate(None, _PROSE))
    return others + (len(data) - others + 2) // 3


def fit(write: Callable[[Cut], str], budget: int) -> str | None:
    """The fullest text that fits, with the line end that follows it."""
    return next((text for text in map(write, STEPS) if tokens(text) < budget), None)
