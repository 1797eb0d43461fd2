"""Waiting for a job, a process or a daemon to end."""

from __future__ import annotations

from contextlib import suppress

from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.jobs import daemons, store
from jouet.jobs.daemons import Daemon
from jouet.jobs.polling import Patience
from jouet.jobs.record import Job
from jouet.tools import NoAnswer

CLEAN_ENDS = ("stopped", "completed")
ENDS = (*CLEAN_ENDS, "failed", "errored", "available", "disabled")
DAEMON_PAUSES = (0.2, 2)
DAEMON_FAULTS = 3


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
    faults = 0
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
            if daemon.status in ENDS or not on_its_way:
                return daemon
            state = f"daemon {daemon.id} is still {daemon.status}"
        patience.pause(state, *DAEMON_PAUSES)


def _daemon(checkout: Checkout, which: str) -> Daemon:
    found = daemons.of_worktree(checkout)
    if found is None:
        raise Precondition("pitchfork is not installed")
    for daemon in found:
        if which in (daemon.id, daemon.id.partition("/")[2]):
            return daemon
    raise NotFound(f"this worktree has no daemon {which}", hint="see `pitchfork list --project`")
