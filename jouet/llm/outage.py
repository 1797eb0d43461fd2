"""Remember that an agent's CLI isn't answering.

No item is at fault, so hooks leave all its items be.
"""

from __future__ import annotations

from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.llm import queue
from jouet.llm.queue import Period, backoff


class Outage(Record, frozen=True):
    cause: str
    failures: int
    backoff: Period
    program: str = ""
    """Empty if there is none to call, which stops every item."""


def current(caller: Caller) -> Outage | None:
    """Return one of the outages. Each lasts until its program answers a call."""
    return next(iter(_all(caller)), None)


def resting(caller: Caller) -> set[str]:
    """Return the programs that hooks should not call yet."""
    return {each.program for each in _all(caller) if each.backoff.covers(caller.clock())}


def note(caller: Caller, cause: str, program: str = "") -> None:
    path = _path(caller, program)
    before = outage.failures if (outage := queue.read(path, Outage)) else 0
    queue.write(path, Outage(redact(cause), before + 1, backoff(caller.clock(), before), program))


def end(caller: Caller, program: str = "") -> None:
    for each in {program, ""}:
        _path(caller, each).unlink(missing_ok=True)


def _all(caller: Caller) -> list[Outage]:
    paths = sorted(queue.folder(caller).glob("outage*.json"))
    return list(filter(None, (queue.read(path, Outage) for path in paths)))


def _path(caller: Caller, program: str) -> Path:
    return queue.folder(caller) / f"outage{program and '-'}{program}.json"
