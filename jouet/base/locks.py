"""Have processes take turns, with file locks that the kernel frees when their holder dies."""

from __future__ import annotations

import fcntl
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import Precondition

POLL_SECONDS = 0.005


class Busy(Precondition):
    """Another process holds the lock."""


def take(lock: int, patience: float = 0) -> bool:
    """Lock an open file, waiting up to `patience` seconds for it."""
    deadline = time.monotonic() + patience
    while True:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            if time.monotonic() >= deadline:
                return False
            time.sleep(POLL_SECONDS)
        else:
            return True


@contextmanager
def locked(path: Path, patience: float) -> Iterator[None]:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with path.open("a") as lock:
        if not take(lock.fileno(), patience):
            raise Busy(f"another jouet has held {path} for {patience:.0f} s")
        try:
            yield
        finally:
            fcntl.flock(lock, fcntl.LOCK_UN)  # Closing won't do if a child was forked meanwhile.


@contextmanager
def next_in_line(lock: Path, waiting: Path, patience: float) -> Iterator[None]:
    """Let one process run and one wait. Any other gets `Busy`: the second does its work too."""
    with ExitStack() as held:
        with locked(waiting, 0):
            held.enter_context(locked(lock, patience))
        yield


def take_turn(caller: Caller, stamp: Path, every_seconds: float) -> bool:
    """Say yes to one caller in each interval. The file `stamp` holds the time of the last yes.

    The turn is spent before the work starts, so work that fails is not tried again sooner.
    """
    with suppress(OSError):
        stamp.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return _take_turn(caller, stamp, every_seconds)
    return False  # The work could not write its results here either.


def _take_turn(caller: Caller, stamp: Path, every_seconds: float) -> bool:
    with stamp.open("a+") as file:
        if not take(file.fileno()):
            return False
        now, last = caller.clock(), 0.0
        file.seek(0)
        with suppress(ValueError):
            last = float(file.read())
        due = now - last >= every_seconds
        if due or now < last:  # After the clock was set back, the wait starts over.
            file.truncate(0)
            file.write(repr(now))
        return due
