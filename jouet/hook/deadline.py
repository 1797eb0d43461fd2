"""Ends a hook call shortly before the agent would, so that the fault is logged and can be told."""

from __future__ import annotations

import _thread
import os
import time
from pathlib import Path

from jouet import agents
from jouet.agents.payload import kind_of
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.hook.client import QUICK_SECONDS, Request

# What is left of the agent's timeout for logging the fault: a tenth of it, up to two seconds.
SPARE_SHARE = 0.1
MOST_SPARE_SECONDS = 2.0


def watch(request: Request, started: float) -> None:
    """Start a thread that ends this process in time. Signals are left to the rules' own timers."""
    _thread.start_new_thread(_end_in_time, (request, started))


def _end_in_time(request: Request, started: float) -> None:
    args, _, cwd, env, pid = request
    name, event, *_ = (*args, "", "")
    _sleep_until(started + QUICK_SECONDS)
    from jouet.agents.wiring import wiring
    from jouet.setup.installed import timeout_seconds

    caller = Caller(Path(cwd), env, pid)
    if name not in agents.NAMES or not (kind := kind_of(event, agents.dialect(name).EVENTS)):
        return
    timeout = timeout_seconds(wiring(name, env), kind, caller.worktree)
    _sleep_until(started + timeout - min(timeout * SPARE_SHARE, MOST_SPARE_SECONDS))
    try:
        message = f"the hook had no answer within the agent's timeout of {timeout:g} s"
        hook_log.fault(caller, name, kind, message, skipped_rule=kind == "pre-tool")
    finally:
        os._exit(0)


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
