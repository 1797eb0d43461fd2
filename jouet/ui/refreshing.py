"""Showing what was last worked out from the transcripts, while it is worked out again."""

from __future__ import annotations

import threading
from collections.abc import Callable
from datetime import datetime
from typing import Protocol, TypeVar

from jouet.ui.visit import Visit

# Reading transcripts takes every core, and a second reader would repeat the first one's work.
READING = threading.Lock()


class Dated(Protocol):
    @property
    def made_at(self) -> datetime: ...


Result = TypeVar("Result", bound=Dated)


def is_refresh(visit: Visit) -> bool:
    """Whether this is the request behind a page, which may take its time."""
    return bool(visit.text("fresh"))


def latest(
    visit: Visit, kept: Callable[[], Result | None], current: Callable[[], Result]
) -> Result | None:
    """None on a first visit. A refresh that had to wait takes what was made meanwhile."""
    if not is_refresh(visit):
        return kept()
    asked = visit.caller.clock()
    with READING:
        found = kept()
        meanwhile = found and asked < found.made_at.timestamp() <= visit.caller.clock()
        return found if meanwhile else current()
