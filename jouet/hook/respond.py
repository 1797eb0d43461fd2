"""One hook call from payload to answer. Any fault is logged, and lets the agent go on."""

from __future__ import annotations

import json
import marshal
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from jouet import agents, ledger
from jouet.agents.events import Call, Event, Reply
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.settings import HOOKS, HOOKS_BUDGET_MS, HOOKS_WORKER
from jouet.hook import guard
from jouet.hook.client import MAX_PAYLOAD, PORTABLE, Request, Response
from jouet.hook.handlers import HANDLERS
from jouet.hook.invocation import Visit

TOOL_KINDS = ("pre-tool", "post-tool", "tool-failure")
OTHER_BUDGETS = 10  # Times the tool hooks' budget.
REHEARSED = b'{"command": "cd x && git add -A $(ls) >log; make docs 2>&1 | tail -n 5"}'


def respond(request: Request) -> Response:
    started = time.monotonic()
    args, payload, cwd, env, pid = request
    caller = Caller(Path(cwd), env, pid)
    agent, name, *_ = (*(arg for arg in args if arg != PORTABLE), "", "")
    try:
        if agent not in agents.NAMES:
            raise ValueError(f"the agent must be one of {', '.join(agents.NAMES)}")
        event = agents.dialect(agent).read(name, _decode(payload))
        if event and event.cwd:
            caller = Caller(Path(os.path.realpath(Path(cwd, event.cwd))), env, pid)
        if event:
            with suppress(OSError):
                hook_log.heard_from(caller.places, agent, event.session, str(caller.cwd))
        if not caller.serve().settings[HOOKS]:
            return "", [], [], False
        if event is None or (PORTABLE in args and _is_double(caller, agent, event)):
            return "", [], [], caller.settings[HOOKS_WORKER]
    except Exception as error:
        hook_log.fault(caller.serve(), agent, name, error, skipped_rule=name == "pre-tool")
        return "", [], [], caller.settings[HOOKS] and caller.settings[HOOKS_WORKER]

    return _respond_to(Visit(caller, agent, event), started)


def rehearse(home: str) -> None:
    """Answer a made-up call in an empty home of its own, for the sake of the memory it touches."""
    caller = Caller(Path(os.path.realpath(home)), {"HOME": home}, os.getpid()).serve()
    event = Event("pre-tool", call=Call("shell", **_decode(REHEARSED)))
    marshal.dumps(_respond_to(Visit(caller, agents.NAMES[0], event), time.monotonic()))


def _respond_to(visit: Visit, started: float) -> Response:
    caller, agent = visit.caller, visit.agent
    answer = agents.dialect(agent).answer(visit.event.kind, _ask_handlers(visit))
    with suppress(OSError):
        hook_log.fired(caller.places, agent)
    _note_if_slow(visit, round((time.monotonic() - started) * 1000))
    output = "" if answer is None else json.dumps(answer) + "\n"
    return output, visit.appends(), visit.removals, caller.settings[HOOKS_WORKER]


def _is_double(caller: Caller, agent: str, event: Event) -> bool:
    from jouet.hook.duplicate_hooks import answered_by_the_users_hook

    return answered_by_the_users_hook(caller, agent, event.kind)


def _decode(payload: bytes) -> dict[str, Any]:
    if len(payload) > MAX_PAYLOAD:
        raise ValueError(f"the payload is larger than {MAX_PAYLOAD >> 20} MiB")
    document = json.loads(payload.decode("utf-8-sig", errors="replace"))
    if not isinstance(document, dict):
        raise ValueError("the payload is not a JSON object")
    return document


def _ask_handlers(visit: Visit) -> Reply:
    said = []
    for handler in HANDLERS.get(visit.event.kind, ()):
        visit.judging = handler is guard.before
        try:
            reply = handler(visit) or Reply()
        except Exception as error:
            visit.fault(error)
            continue
        finally:
            visit.judging = False
        if reply.deny:
            return reply
        said.append(reply)
    return Reply(
        context="\n\n".join(reply.context for reply in said if reply.context) or None,
        notice="\n".join(reply.notice for reply in said if reply.notice) or None,
    )


def _note_if_slow(visit: Visit, took_ms: int) -> None:
    kind = visit.event.kind
    budget = visit.caller.settings[HOOKS_BUDGET_MS] * (1 if kind in TOOL_KINDS else OTHER_BUDGETS)
    if took_ms > budget:
        visit.record(ledger.slow_hook(kind, took_ms, budget))
