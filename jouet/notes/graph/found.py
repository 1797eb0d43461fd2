"""What `find` and `drilldown` give."""

from __future__ import annotations

from jouet.notes.answer import Served
from jouet.notes.record import Place
from jouet.records import Record
from jouet.symbols import Span


class Defined(Place, frozen=True):
    lines: tuple[Span, ...] = ()
    text: str = ""
    lines_left_out: int = 0
    """From the end of `text`."""
    callees: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The ids of the notes on it."""


class CallSite(Record, frozen=True):
    name: str
    """What is called, which may be any definition of that name."""
    path: str
    line: int
    within: str | None = None


class Found(Record, frozen=True):
    definitions: tuple[Defined, ...] = ()
    callers: tuple[CallSite, ...] = ()
    notes: tuple[Served, ...] = ()
    missing: tuple[Place, ...] = ()
    """What a note rests on that is no longer there."""
    left_out: tuple[str, ...] = ()
    """A sentence for each limit that was reached."""
