"""Winding from a hook: seldom and briefly, with any backlog left to a detached process."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path

from jouet import detached, hooklog
from jouet.caller import Caller
from jouet.locks import Busy, locked
from jouet.wind import noticing

MODULE = "jouet.wind.unasked"
EVERY_SECONDS = 60
BUDGET_SECONDS = 0.25


def wind_if_due(caller: Caller) -> None:
    turn = caller.places.state / "wind.turn"
    if not (noticing.has_news(caller) and detached.take_turn(caller, turn, EVERY_SECONDS)):
        return
    from jouet.wind.winding import wind

    started = time.monotonic()
    try:
        with locked(_lock(caller), patience=0):
            wind(caller, BUDGET_SECONDS)
    except Busy:  # Whoever is reading the ledger will note what it shows.
        return
    if time.monotonic() - started >= BUDGET_SECONDS and noticing.has_news(caller):
        detached.start(caller, MODULE)


def _lock(caller: Caller) -> Path:
    return caller.places.state / "wind-unasked.flock"


def _main(caller: Caller) -> None:
    from jouet.wind.winding import wind

    os.nice(10)
    try:
        with suppress(Busy), locked(_lock(caller), patience=0):
            wind(caller)
    except Exception as error:
        hooklog.fault(caller, "jouet", "background-wind", error)


if __name__ == "__main__":
    _main(detached.resume())
