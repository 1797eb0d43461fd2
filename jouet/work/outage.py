"""That the agent's CLI isn't answering. It is no one item's fault, so hooks leave them all be."""

from __future__ import annotations

from pathlib import Path

from jouet.caller import Caller
from jouet.records import Record
from jouet.redact import redact
from jouet.work import stored
from jouet.work.queue import Period, backoff


class Outage(Record, frozen=True):
    cause: str
    failures: int
    backoff: Period


def current(caller: Caller) -> Outage | None:
    """It lasts until a call is answered."""
    return stored.read(_path(caller), Outage)


def note(caller: Caller, cause: str) -> None:
    before = outage.failures if (outage := current(caller)) else 0
    stored.write(_path(caller), Outage(redact(cause), before + 1, backoff(caller.clock(), before)))


def end(caller: Caller) -> None:
    _path(caller).unlink(missing_ok=True)


def _path(caller: Caller) -> Path:
    return stored.folder(caller) / "outage.json"
