"""Costly habits. Each finder yields the calls that a better way would have saved."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jouet.sessions.session import Use


class Seen(NamedTuple):
    use: Use
    category: str


class Pattern(NamedTuple):
    label: str
    advice: str
    find: Callable[[Sequence[Seen]], Iterator[int]]


PATTERNS: dict[str, Pattern] = {}


def find(calls: Sequence[Seen]) -> dict[int, str]:
    """The pattern of each call that has one, by position. The earlier pattern takes a call."""
    found: dict[int, str] = {}
    for name, pattern in PATTERNS.items():
        for place in pattern.find(calls):
            found.setdefault(place, name)
    return found
