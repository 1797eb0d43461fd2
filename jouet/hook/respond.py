"""Turn one hook call's payload into its answer. Any fault is logged, and lets the agent go on."""

from __future__ import annotations

import _thread
import json
import os
import time
from contextlib import suppress
from pathlib import Path

from jouet import agents, ledger
from jouet.agents.events import TOOL_KINDS, Event, Reply
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.settings import HOOKS, HOOKS_BUDGET_MS, HOOKS_WORKER
from jouet.hook import guard
from jouet.hook.handlers import HANDLERS
from jouet.hook.invocation import Invocation

Request = tuple[list[str], bytes | None, str, dict[str, str], int]
"""The arguments, the payload (None if too large), and the caller's folder, environment and PID."""
Response = tuple[str, list[tuple[str, bytes]], list[str], bool]
"""What to print, to append and to remove, and whether the user wants a worker."""

PORTABLE = "--portable"  # Ends the arguments of a call from a hook that a team may share.
PLUGIN = "--plugin"  # The same, from a plugin.
# What is left of the agent's timeout for logging the fault: a tenth of it, up to two seconds.
SPARE_SHARE = 0.1
MOST_SPARE_SECONDS = 2.0
OTHER_BUDGETS = 10  # Times the tool hooks' budget.


def respond(request: Request) -> Response:
    started = time.monotonic()
    args, payload, cwd, env, pid = request
    caller = Caller(Path(cwd), env, pid)
    agent, name, *_ = (*(arg for arg in args if arg not in (PORTABLE, PLUGIN)), "", "")
    try:
        hook_format, document = agents.get(agent).format, _decode(payload)
        event = hook_format.read(name, document)
        if event and event.cwd:
            caller = Caller(Path(os.path.realpath(Path(cwd, event.cwd))), env, pid)
        if event:
            with suppress(OSError):
                hook_log.heard_from(caller.places, agent, event.session, str(caller.cwd))
        if not caller.serve().settings[HOOKS]:
            return "", [], [], False
        if event is None or _is_duplicate(caller, request, agent, event, document):
            return "", [], [], caller.settings[HOOKS_WORKER]
        if PLUGIN in args:
            with suppress(OSError):
                hook_log.fired(caller.places, hook_log.plugin_of(agent))
    except Exception as error:
        hook_log.fault(caller.serve(), agent, name, error, skipped_rule=name == "pre-tool")
        return "", [], [], caller.settings[HOOKS] and caller.settings[HOOKS_WORKER]

    return _respond_to(Invocation(caller, agent, event), document, started)


def end_in_time(request: Request, started: float, quick_seconds: float) -> None:
    """Have a thread end this process shortly before the agent would, so that the fault is logged.

    Signals are left to the rules' own timers.
    """
    _thread.start_new_thread(_watch_the_clock, (request, started, quick_seconds))


def _respond_to(invocation: Invocation, payload: Json, started: float) -> Response:
    caller, agent = invocation.caller, invocation.agent
    answer = agents.get(agent).format.printed(invocation.event, _ask_handlers(invocation), payload)
    with suppress(OSError):
        hook_log.fired(caller.places, agent)
    if invocation.event.kind not in TOOL_KINDS:
        caller.places.keep_private()
    _note_if_slow(invocation, round((time.monotonic() - started) * 1000))
    output = f"{answer}\n" if answer else ""
    return output, invocation.appends(), invocation.removals, caller.settings[HOOKS_WORKER]


def _is_duplicate(
    caller: Caller, request: Request, agent: str, event: Event, payload: Json
) -> bool:
    """Tell whether another hook of jouet's answers the same event."""
    args, _, cwd, env, _ = request
    sender = agents.get(agent).format.other_sender(payload)
    if not (sender or PORTABLE in args or PLUGIN in args):
        return False

    from jouet.setup import installed

    settings = agents.get(sender or agent).settings(env)
    # The call itself may run in another repository than the one in which the agent ran the hook.
    session = caller if caller.cwd == Path(cwd) else caller.at(Path(cwd))
    if sender or PLUGIN in args:
        return installed.answered_by_settings(session, settings, event.kind)
    callers = [caller] if session is caller else [caller, session]
    return any(installed.answered_by_the_users_hook(one, settings, event.kind) for one in callers)


def _decode(payload: bytes | None) -> Json:
    if payload is None:
        raise ValueError("the payload is too large to read")
    document = json.loads(payload.decode("utf-8-sig", errors="replace"))
    if not isinstance(document, dict):
        raise ValueError("the payload is not a JSON object")
    return document


def _ask_handlers(invocation: Invocation) -> Reply:
    reply = Reply()
    for handler in HANDLERS.get(invocation.event.kind, ()):
        invocation.judging = handler is guard.before
        try:
            if said := handler(invocation):
                context = said.context and invocation.fit(said.context)
                reply = reply.merge(said._replace(context=context))
        except Exception as error:
            invocation.fault(error)
        invocation.judging = False
        if reply.denial(invocation.event):
            break
    return reply.merge(Reply(context=invocation.left_out()))


def _note_if_slow(invocation: Invocation, took_ms: int) -> None:
    kind = invocation.event.kind
    budget = invocation.caller.settings[HOOKS_BUDGET_MS] * (
        1 if kind in TOOL_KINDS else OTHER_BUDGETS
    )
    if took_ms > budget:
        invocation.record(ledger.slow_hook(kind, took_ms, budget))


def _watch_the_clock(request: Request, started: float, quick_seconds: float) -> None:
    args, _, cwd, env, pid = request
    name, event, *_ = (*args, "", "")
    _sleep_until(started + quick_seconds)
    from jouet.setup.installed import timeout_seconds

    caller, agent = Caller(Path(cwd), env, pid), agents.find(name)
    if not (agent and (kind := agent.kind_of(event)) and (hook := agent.hook(kind))):
        return
    timeout = timeout_seconds(agent.settings(env), hook, caller.worktree)
    _sleep_until(started + timeout - min(timeout * SPARE_SHARE, MOST_SPARE_SECONDS))
    try:
        message = f"the hook had no answer within the agent's timeout of {timeout:g} s"
        hook_log.fault(caller, name, kind, message, skipped_rule=kind == "pre-tool")
    finally:
        os._exit(0)


def _sleep_until(moment: float) -> None:
    time.sleep(max(moment - time.monotonic(), 0))
