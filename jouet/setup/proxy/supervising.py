"""Make sure, from a hook, that a session's next model call reaches a proxy that is ours."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from jouet import agents
from jouet.base import files, proxy_files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Problem
from jouet.setup.proxy import other_routes, process, state, switching
from jouet.setup.proxy.state import State

SESSION_SECONDS = 7 * 86400
STRANDED = (
    "jouet: {why}. The proxy is now out of your settings, but this session would still send its"
    " calls there, so the prompt was not sent. Restart the agent and resume the session."
)


def supervise(caller: Caller, agent: str, session: str | None, *, is_new: bool) -> str | None:
    """Restart the proxy, or stand it down. Return why the session must not go on, if it mustn't.

    A session that `is_new` has just read its settings. An older one keeps the address that it read.
    """
    with state.changing(caller):
        if (found := state.load(caller)) is None:
            return None
        uses_proxy = _mark(caller, found, agent, session, is_new=is_new)
        if found.on and (reason := _reason_to_stand_down(caller, found, agent)):
            found = switching.take_out(caller, found, reason)
        elif found.routed and not found.on:
            found = switching.take_out(caller, found, found.stood_down)
        if not (found.on or uses_proxy):
            return None
        try:
            process.ensure(caller, found.port, found.token)
        except Precondition as error:
            if found.on:
                switching.take_out(caller, found, error.message)
            return STRANDED.format(why=error.message) if uses_proxy else None
    return None


def stood_down(caller: Caller) -> Iterator[Problem]:
    if (found := state.load(caller)) and found.stood_down:
        yield Problem("proxy", f"the proxy turned itself off: {found.stood_down}", "jouet proxy on")


def _mark(caller: Caller, found: State, agent: str, session: str | None, *, is_new: bool) -> bool:
    mark, routed = proxy_files.session_mark(caller, agent, session), found.routed.get(agent)
    uses_proxy = any(value.startswith(found.base + agent) for value in caller.env.values())
    uses_proxy |= not is_new and mark.exists()
    if routed and not uses_proxy:
        with suppress(Precondition, OSError):
            uses_proxy = other_routes.names_proxy(found, routed, agents.get(agent))
    if uses_proxy:
        mark.parent.mkdir(exist_ok=True)
        mark.touch()
    else:
        mark.unlink(missing_ok=True)
    files.remove_older(mark.parent, caller.clock() - SESSION_SECONDS)
    return uses_proxy


def _reason_to_stand_down(caller: Caller, found: State, asking: str) -> str | None:
    for name, routed in found.routed.items():
        agent = agents.get(name)
        # A file that is being edited says nothing yet.
        with suppress(Precondition, OSError):
            if not other_routes.names_proxy(found, routed, agent):
                return f"its address was taken out of {routed.undo.path}"
            signs = other_routes.find(caller, agent, found) if name == asking else []
            route = other_routes.route_of(agent)
            for sign in other_routes.in_the_way(signs, route, routed.target.gateway):
                return f"{agent.title} has a route of its own: {sign}"
    return None
