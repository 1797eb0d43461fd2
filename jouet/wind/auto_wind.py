"""Look for patterns from a hook, seldom and briefly.

A detached process takes any backlog, and promotes.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from jouet.base import detached, hook_log
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked
from jouet.base.settings import WIND_AUTO_PROMOTE
from jouet.wind import scan_ledger

MODULE = "jouet.wind.auto_wind"
EVERY_SECONDS = 60
BUDGET_SECONDS = 0.25


def wind_if_due(caller: Caller) -> None:
    turn = caller.places.state / "wind.turn"
    if not (scan_ledger.has_news(caller) and detached.take_turn(caller, turn, EVERY_SECONDS)):
        return
    from jouet.wind.winding import take_notes

    started = time.monotonic()
    try:
        with locked(_lock(caller), patience=0):
            take_notes(caller, BUDGET_SECONDS)
    except Busy:  # Whoever is reading the ledger will note what it shows.
        return
    backlog = time.monotonic() - started >= BUDGET_SECONDS and scan_ledger.has_news(caller)
    if backlog or _may_promote(caller):
        detached.start(caller, MODULE)


def _may_promote(caller: Caller) -> bool:
    if not caller.settings[WIND_AUTO_PROMOTE]:
        return False
    from jouet.wind import winding

    return bool(winding.due(caller))


def _lock(caller: Caller) -> Path:
    return caller.places.state / "wind-unasked.flock"


def _main(caller: Caller) -> None:
    from jouet.wind.winding import wind

    os.nice(10)
    try:
        with suppress(Busy), locked(_lock(caller), patience=0):
            wind(caller)
    except Exception as error:
        hook_log.fault(caller, "jouet", "background-wind", error)


if __name__ == "__main__":
    _main(detached.resume())
