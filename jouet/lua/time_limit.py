"""Enforce a time limit that holds inside C, where no Lua hook or signal handler reaches.

The work runs in a forked child, whose processor timer ends it by the signal's default action.
"""

from __future__ import annotations

import marshal
import os
import select
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NoReturn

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
    reader, writer = os.pipe()
    with open(reader, "rb", buffering=0) as pipe:
        try:
            if (pid := os.fork()) == 0:
                _serve(work, seconds, allowance.wall, writer)
        finally:
            os.close(writer)
        try:
            waiting = select.poll()
            waiting.register(pipe, select.POLLIN)
            if not waiting.poll(allowance.wall * 1000):
                os.kill(pid, signal.SIGKILL)
                raise Fault(f"it ran past the {SHARED_WALL_SECONDS:g} seconds that scripts share")
            reply = pipe.read()
        finally:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)
            allowance.wall -= time.monotonic() - started
    if not reply:
        allowance.processor -= seconds
        raise Fault(f"it ran past {seconds * 1000:.0f} ms")
    result, left = marshal.loads(reply)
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


def _serve(work: Callable[[], Any], seconds: float, wall: float, pipe: int) -> NoReturn:
    try:
        timers = {signal.SIGPROF, signal.SIGALRM}
        for timer in timers:
            signal.signal(timer, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, timers)
        # The parent stops waiting first. This ends a child whose parent is gone.
        signal.setitimer(signal.ITIMER_REAL, wall + 1)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        result = work()
        left, _ = signal.setitimer(signal.ITIMER_PROF, 0)
        with open(pipe, "wb") as reply:
            reply.write(marshal.dumps((result, left)))
    finally:
        os._exit(0)
