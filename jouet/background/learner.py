"""The detached process in which hooks learn: it queues what is due, and serves that if it may."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from jouet.background import work_kinds
from jouet.background.one_at_a_time import next_in_line
from jouet.base import detached, hook_log
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked
from jouet.hook.learning import DUE_VARIABLE, TRANSCRIPT_VARIABLE
from jouet.llm import runner
from jouet.llm.agent_cli import stop_as_if_interrupted
from jouet.llm.queue import UNASKED_VARIABLE
from jouet.notes.learning import background

PATIENCE_SECONDS = 120  # What is given up after this is left to the next catch-up.


def run(started: Caller) -> None:
    """The two steps have a lock each, so that a slow model keeps nothing from being queued."""
    caller = Caller(started.cwd, {**started.env, UNASKED_VARIABLE: "1"}, started.pid, started.clock)
    state = caller.places.state
    with _logged(caller, "queue"), locked(state / "learning.flock", PATIENCE_SECONDS):
        _queue(caller)
    if background.may_spend(caller):
        with _logged(caller, "serve"), next_in_line(state / "work/hooks.lock", PATIENCE_SECONDS):
            runner.serve(caller, work_kinds.learning())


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
        hook_log.fault(caller, "jouet", f"background-{step}", error)


if __name__ == "__main__":
    os.chdir("/")  # Or a handoff would list this among the worktree's background processes.
    os.nice(10)
    stop_as_if_interrupted()
    run(detached.resume())
