"""Telling which note the start of an id means."""

from __future__ import annotations

from collections.abc import Iterable

from jouet.errors import NotFound, Usage
from jouet.text import printable, shorten, some

SHORTEST_PREFIX = 4
MAX_SHOWN = 40


def the_one(typed: str, ids: Iterable[str]) -> str:
    fitting = sorted(id for id in ids if id.startswith(typed))
    if typed in fitting:
        return typed
    if not fitting or len(typed) < SHORTEST_PREFIX:
        message = f"there is no note {printable(shorten(typed, MAX_SHOWN))}"
        raise NotFound(message, hint="`jouet notes list` shows them")
    if len(fitting) > 1:
        raise Usage(f"{typed} is the start of several ids: {some(fitting)}")
    return fitting[0]
