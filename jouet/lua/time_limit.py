"""Enforce a time limit that holds inside C, where no Lua hook or signal handler reaches.

The work runs in a forked child, whose processor timer ends it by the signal's default action.
"""

from __future__ import annotations

import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from jouet.base.own_processes import forked_result
from jouet.lua.sandbox import Fault

MOST_SECONDS = 0.1
LEAST_SECONDS = 0.01
SHARED_SECONDS = 0.6
SHARED_WALL_SECONDS = 5.0


class Allowance:
    """The time that the scripts of one call share, so that many bad ones can't add up."""

    def __init__(self) -> None:
        self.processor = SHARED_SECONDS
        self.wall = SHARED_WALL_SECONDS

    def share(self) -> float:
        """Shares shrink as time runs out, which leaves some for the good scripts further on."""
        if self.processor <= 0 or self.wall <= 0:
            raise Fault("it was not run, because the scripts before it used up the time")
        return min(MOST_SECONDS, max(LEAST_SECONDS, self.processor / 4))


def in_child(work: Callable[[], Any], allowance: Allowance) -> Any:
    """The plain data that `work` returns. Raises `Fault` if it runs out of time."""
    seconds, started = allowance.share(), time.monotonic()

    def timed() -> tuple[Any, float]:
        return work(), signal.setitimer(signal.ITIMER_PROF, 0)[0]

    try:
        reply = forked_result(timed, allowance.wall, seconds)
    except TimeoutError:
        raise Fault(f"it ran past the {SHARED_WALL_SECONDS:g} seconds that scripts share") from None
    finally:
        allowance.wall -= time.monotonic() - started
    if not reply:
        allowance.processor -= seconds
        raise Fault(f"it ran past {seconds * 1000:.0f} ms")
    result, left = reply
    allowance.processor -= max(0, seconds - left)
    return result


@contextmanager
def off_the_clock() -> Iterator[None]:
    """For work that jouet does at a script's request. The limit on wall time still holds."""
    left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, left)


class OutOfTime(BaseException):
    """No handler of ordinary errors may swallow this."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt jouet's own work, and end the git that it waits for, after this much wall time."""

    def give_up(*_: object) -> None:
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, give_up)
    left, _ = signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left)
        signal.signal(signal.SIGALRM, handler)
