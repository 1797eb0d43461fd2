"""End a job's process group."""

from __future__ import annotations

import os
import signal
import time
from collections.abc import Callable
from contextlib import suppress

GRACE_SECONDS = 5
POLL_SECONDS = 0.05
# The system works out a process's start from its boot time, which it knows only to the second.
START_SLACK_SECONDS = 2


def end(group: int, pause: Callable[[float], object] = time.sleep) -> None:
    """TERM, then KILL. The system doesn't reuse a group's id while it has a member."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(group, number)
        if empties(group, GRACE_SECONDS, pause):
            return


def empties(group: int, seconds: float, pause: Callable[[float], object]) -> bool:
    deadline = time.monotonic() + seconds
    while _alive(group):
        if time.monotonic() >= deadline:
            return False
        pause(POLL_SECONDS)
    return True


def still_led_by(pid: int, started: float) -> bool:
    """Whether `pid` is the process that started then, and not a later one with its number."""
    import psutil

    try:
        born = psutil.Process(pid).create_time()
        return abs(born - started) <= START_SLACK_SECONDS and _alive(pid)
    except psutil.Error:
        return False


def _alive(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    import psutil

    # A container's first process often reaps no orphans, and their zombies stay in the group.
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getpgid(pid) == group and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE:
                return True
    return False
