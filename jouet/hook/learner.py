"""The detached process in which hooks learn: it queues what is due, and serves that if it may."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from jouet import detached, hooklog, workload
from jouet.caller import Caller
from jouet.hook.learning import DUE_VARIABLE, TRANSCRIPT_VARIABLE
from jouet.hook.turns import next_in_line
from jouet.learning import background
from jouet.locks import Busy, locked
from jouet.work import unattended
from jouet.work.process import stop_as_if_interrupted
from jouet.work.queue import UNASKED_VARIABLE

PATIENCE_SECONDS = 120  # What is given up after this is left to the next catch-up.


def run(started: Caller) -> None:
    """The two steps have a lock each, so that a slow model keeps nothing from being queued."""
    caller = Caller(started.cwd, {**started.env, UNASKED_VARIABLE: "1"}, started.pid, started.clock)
    state = caller.places.state
    with _logged(caller, "queue"), locked(state / "learning.flock", PATIENCE_SECONDS):
        _queue(caller)
    if background.may_spend(caller):
        with _logged(caller, "serve"), next_in_line(state / "work/hooks.lock", PATIENCE_SECONDS):
            unattended.serve(caller, workload.learning())


def _queue(caller: Caller) -> None:
    if ended := caller.env.get(TRANSCRIPT_VARIABLE):
        with _logged(caller, "distill"):
            background.queue_session(caller, caller.cwd / ended)
    if caller.env.get(DUE_VARIABLE):
        with _logged(caller, "catch-up"):
            background.catch_up(caller)
        with _logged(caller, "maintenance"):
            background.maintain_if_due(caller)


@contextmanager
def _logged(caller: Caller, step: str) -> Iterator[None]:
    try:
        with suppress(Busy):
            yield
    except Exception as error:  # The other steps don't depend on it.
        hooklog.fault(caller, "jouet", f"background-{step}", error)


if __name__ == "__main__":
    os.chdir("/")  # Or a handoff would list this among the worktree's background processes.
    os.nice(10)
    stop_as_if_interrupted()
    run(detached.resume())
