"""Winding from a hook: seldom and briefly, with any backlog left to a detached process."""

from __future__ import annotations

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from jouet import hooklog
from jouet.caller import Caller
from jouet.locks import Busy, locked, take
from jouet.wind import noticing

MODULE = "jouet.wind.unasked"
EVERY_SECONDS = 60
BUDGET_SECONDS = 0.25


def wind_if_due(caller: Caller) -> None:
    if not (noticing.has_news(caller) and _take_turn(caller)):
        return
    from jouet.wind.winding import wind

    started = time.monotonic()
    try:
        with locked(_lock(caller), patience=0):
            wind(caller, BUDGET_SECONDS)
    except Busy:  # Whoever is reading the ledger will note what it shows.
        return
    if time.monotonic() - started >= BUDGET_SECONDS and noticing.has_news(caller):
        _detach(caller)


def _lock(caller: Caller) -> Path:
    return caller.places.state / "wind-unasked.flock"


def _take_turn(caller: Caller) -> bool:
    """The turn is spent before the work starts, so work that fails is not tried again sooner."""
    with (caller.places.state / "wind.turn").open("a+") as stamp:
        if not take(stamp.fileno()):
            return False
        now = caller.clock()
        stamp.seek(0)
        with suppress(ValueError):
            if abs(now - float(stamp.read())) < EVERY_SECONDS:  # The clock may have been set back.
                return False
        stamp.truncate(0)
        stamp.write(repr(now))
        return True


def _detach(caller: Caller) -> None:
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-EP", "-m", MODULE, str(caller.cwd)],
        caller.env,
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
            (os.POSIX_SPAWN_DUP2, 0, 2),
        ],
        setsid=True,
    )


def _main(folder: str) -> None:
    from jouet.wind.winding import wind

    os.closerange(3, 1024)  # A pipe left open here would keep the agent waiting.
    os.nice(10)
    caller = Caller(Path(folder), dict(os.environ), os.getpid())
    try:
        with suppress(Busy), locked(_lock(caller), patience=0):
            wind(caller)
    except Exception as error:
        hooklog.fault(caller, "jouet", "background-wind", error)


if __name__ == "__main__":
    _main(sys.argv[1])
