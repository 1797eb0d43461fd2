"""Poll until a job, a process or a daemon has ended, or the time is up."""

from __future__ import annotations

import time
from collections.abc import Callable
from contextlib import suppress

from jouet.base import documents
from jouet.base.errors import NotFound, Precondition, TimedOut
from jouet.base.subprocesses import NoAnswer
from jouet.jobs import daemons, store
from jouet.jobs.daemons import Daemon
from jouet.jobs.store import Job
from jouet.store.checkout import Checkout

GROWTH = 1.5
LONGEST_DAYS = 30
A_TIMEOUT = f"seconds or a duration such as 5m, up to {LONGEST_DAYS}d"


class Patience:
    def __init__(
        self,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.seconds = seconds
        self._clock = clock
        self._sleep = sleep
        self._start = clock()
        self._pause = 0.0

    @classmethod
    def of(cls, timeout: str | float) -> Patience | None:
        """None unless it is what `A_TIMEOUT` describes."""
        seconds = documents.duration_seconds(timeout) if isinstance(timeout, str) else timeout
        if seconds is None or not 0 <= seconds <= LONGEST_DAYS * documents.UNIT_SECONDS["d"]:
            return None
        return cls(seconds)

    @property
    def spent(self) -> float:
        return self._clock() - self._start

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def pause(self, state: str, shortest: float = 0.02, longest: float = 0.25) -> None:
        """Sleep a little longer than last time. If the time is up, raise with `state`."""
        if (left := self.left) <= 0:
            raise TimedOut(f"timed out after {self.seconds:g} s: {state}")
        self._pause = min(max(self._pause * GROWTH, shortest), longest)
        self._sleep(min(self._pause, left))


CLEAN_ENDS = ("stopped", "completed")
ENDS = (*CLEAN_ENDS, "failed", "available", "disabled")
DAEMON_PAUSES = (0.2, 2)
DAEMON_FAULTS = 3
# pitchfork looks for daemons to retry every ten seconds.
RETRY_SECONDS = 12


def ended(checkout: Checkout, job: Job, patience: Patience) -> Job:
    while now := store.read(store.home(checkout) / job.id):
        if now.state != "running":
            return now
        patience.pause(f"job {job.label} is still running")
    raise NotFound(f"job {job.label} has been removed")


def exited(pid: int, patience: Patience) -> bool:
    """Return once the process is gone: False if it was not there to begin with."""
    import psutil

    found = False
    with suppress(psutil.NoSuchProcess):
        process = psutil.Process(pid)
        found = True
        # `is_running` compares start times too, so a reused PID doesn't pass for the process.
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            patience.pause(f"process {pid} is still running")
    return found


def stopped(checkout: Checkout, which: str, patience: Patience) -> Daemon:
    """As `pitchfork wait` does. A status that we don't know is an end if there is no process."""
    faults, last_up = 0, 0.0
    while True:
        try:
            daemon = _daemon(checkout, which)
        except NoAnswer as fault:
            if (faults := faults + 1) == DAEMON_FAULTS:
                raise
            state = fault.message
        else:
            faults = 0
            on_its_way = daemon.pid or daemon.status in (*daemons.UP, "stopping")
            if daemon.status == "errored":
                # Attempts that fail at once go unseen, so each of them gets its time.
                if patience.spent - last_up >= daemons.retries(checkout, daemon) * RETRY_SECONDS:
                    return daemon
                state = f"daemon {daemon.id} has errored, and pitchfork may retry it"
            elif daemon.status in ENDS or not on_its_way:
                return daemon
            else:
                state, last_up = f"daemon {daemon.id} is still {daemon.status}", patience.spent
        patience.pause(state, *DAEMON_PAUSES)


def _daemon(checkout: Checkout, which: str) -> Daemon:
    found = daemons.of_worktree(checkout)
    if found is None:
        raise Precondition("pitchfork is not installed")
    for daemon in found:
        if which in (daemon.id, daemon.id.partition("/")[2]):
            return daemon
    raise NotFound(f"this worktree has no daemon {which}", hint="see `pitchfork list --project`")
