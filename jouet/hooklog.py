"""When each agent's hooks last fired, and what went wrong in them, for `jouet doctor`."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from jouet.caller import Caller
from jouet.errors import describe
from jouet.journal import Journal
from jouet.places import Places
from jouet.text import shorten

SEGMENT_BYTES = 64 << 10
SEGMENTS_KEPT = 2
MAX_MESSAGE = 400


class Fault(NamedTuple):
    at: float
    agent: str
    event: str
    message: str


def fired(places: Places, agent: str) -> None:
    mark = places.state / "fired" / agent
    try:
        mark.touch()
    except FileNotFoundError:
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def last_fired(places: Places, agent: str) -> float | None:
    mark = places.state / "fired" / agent
    return mark.stat().st_mtime if mark.exists() else None


def fault(caller: Caller, agent: str, event: str, what: Exception | str) -> None:
    """Never raises: where the log can't be written, there is nobody left to tell."""
    from jouet.redact import redact

    message = redact(what if isinstance(what, str) else describe(what))
    texts = (shorten(text, MAX_MESSAGE) for text in (agent, event, message))
    with suppress(OSError):
        _journal(caller.places).append(Fault(round(caller.clock(), 3), *texts)._asdict())


def faults(places: Places) -> list[Fault]:
    """Oldest first."""
    lines = _journal(places).newest_first()
    return [Fault(**line) for line in lines if tuple(line) == Fault._fields][::-1]


def _journal(places: Places) -> Journal:
    return Journal(places.state / "faults", SEGMENT_BYTES, SEGMENTS_KEPT)
