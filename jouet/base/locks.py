"""Lock out other processes. The kernel frees one when its holder dies."""

from __future__ import annotations

import fcntl
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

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
