"""Put the proxy's address into the agents' settings, and take it out again."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from msgspec.structs import replace

from jouet import agents
from jouet.agents import Agent
from jouet.agents.routes import Api
from jouet.agents.settings import has_our_hooks
from jouet.base import proxy_files
from jouet.base.caller import Caller
from jouet.base.documents import Json, split_bom
from jouet.base.errors import Failed, Precondition, Usage
from jouet.base.settings import HOOKS
from jouet.base.text import some
from jouet.edits import toggle_setting
from jouet.edits.changes import Edit, Step, Undo, digest, read_exactly, real_path, refuse_stale
from jouet.setup.plan import Plan, is_read_only
from jouet.setup.proxy import other_routes, process, state
from jouet.setup.proxy.state import Routed, State, Target


@dataclass(slots=True)
class Proposal:
    """What turning the proxy on would do. Nothing has been changed yet."""

    before: State | None
    state: State
    edits: dict[str, Edit] = field(default_factory=dict)
    left_alone: dict[str, str] = field(default_factory=dict)
    """By agent, why its calls stay as they are."""
    losses: list[str] = field(default_factory=list)
    notes_urls: dict[str, str] = field(default_factory=dict)


def propose(caller: Caller, names: Sequence[str], *, gateway: bool, notes: bool) -> Proposal:
    before = state.load(caller)
    new = before or State(0, secrets.token_hex(12))
    port = new.port if new.port and proxy_files.is_running(caller) else process.free_port(new.port)
    targets = {name: one for name, one in new.targets.items() if new.on or not one.notes}
    new = replace(new, port=port, on=True, stood_down="", routed={**new.routed}, targets=targets)
    proposal = Proposal(before, new)
    for agent in _chosen(caller, names):
        try:
            _route(caller, agent, proposal, gateway=gateway)
        except Precondition as error:
            proposal.left_alone[agent.name] = "; ".join(filter(None, [error.message, error.hint]))
    if notes:
        if caller.worktree is None:
            raise Precondition("--notes serves one repository's notes", hint="run this in it")
        for api in get_args(Api):
            target = Target.of(caller, api, notes=str(caller.worktree.root))
            new.targets[target.name], proposal.notes_urls[api] = target, new.url(target)
    if not (proposal.edits or notes):
        reasons = [f"{name}: {why}" for name, why in proposal.left_alone.items()]
        problem = " | ".join(reasons) or "no agent that it works with is installed"
        raise Precondition(f"the proxy was not turned on: {problem}")
    return proposal


def turn_on(caller: Caller, proposal: Proposal) -> None:
    """The proxy answers, and the way back is stored, before any settings name it."""
    new, edits = proposal.state, list(proposal.edits.values())
    with state.changing(caller):
        if state.load(caller) != proposal.before:
            raise Precondition("the proxy has been switched meanwhile", hint="run this again")
        refuse_stale(edits)
        state.save(caller, new)
        try:
            process.ensure(caller, new.port, new.token)
            for edit in edits:
                edit.write()
        except (Failed, OSError):
            take_out(caller, new, "")
            raise


def turn_off(caller: Caller, *, for_good: bool = False) -> tuple[list[Path], int]:
    """Return the files that were given back, and how many sessions still use the proxy."""
    if not state.path(caller).exists():
        return [], 0
    with state.changing(caller):
        found = state.load(caller)
        assert found
        left = take_out(caller, found, "")
        if left.routed:
            stuck = some([one.undo.path for one in left.routed.values()])
            hint = "the proxy passes calls on unchanged until you correct that and run this again"
            raise Precondition(f"{stuck} can't be read or written", hint=hint)
        sessions = list((proxy_files.folder(caller) / "sessions").glob("*"))
        if for_good or not sessions:
            process.stop(caller)
    return [Path(one.undo.path) for one in found.routed.values()], len(sessions)


def stand_down(caller: Caller, reason: str) -> None:
    with state.changing(caller):
        if (found := state.load(caller)) and found.on:
            take_out(caller, found, reason)


def take_out(caller: Caller, found: State, reason: str) -> State:
    """Turn off. An agent whose file can't be edited stays listed, so that it is tried again."""
    stuck = {}
    for name, routed in found.routed.items():
        path = Path(routed.undo.path)
        try:
            now = read_exactly(path)
            if (restored := _without_proxy(routed.undo, now)) != now:
                Edit(path, now, restored).write()
        except (Precondition, OSError):
            stuck[name] = routed
    return state.save(caller, replace(found, on=False, routed=stuck, stood_down=reason))


def plan_removal(caller: Caller, plan: Plan, names: Sequence[str]) -> bool:
    """Without hooks nothing would restart the proxy, so it goes with any routed agent's hooks."""
    found = state.load(caller)
    if not found or (names and found.routed.keys().isdisjoint(names)):
        return False
    for name, routed in found.routed.items():
        path = Path(routed.undo.path)
        plan.marks(path).created |= bool(routed.undo.created)
        text = _without_proxy(routed.undo, plan.exact_text(path)) or ""
        plan.write(name, path, split_bom(text)[1], "the proxy's address")
    return True


def _chosen(caller: Caller, names: Sequence[str]) -> list[Agent]:
    able = {agent.name: agent for agent in agents.every() if agent.route}
    if unknown := [name for name in names if name not in able]:
        raise Usage(f"the proxy works with {' and '.join(able)}, and not with {some(unknown)}")
    found = [agent for agent in able.values() if agent.settings(caller.env).found()]
    return [able[name] for name in dict.fromkeys(names)] or found


def _route(caller: Caller, agent: Agent, proposal: Proposal, *, gateway: bool) -> None:
    route, settings, new = other_routes.route_of(agent), agent.settings(caller.env), proposal.state
    path = real_path(route.file(settings))
    if not (has_our_hooks(settings.file()) and caller.settings[HOOKS]):
        hint = f"run `jouet setup {agent.name}`, and leave hooks.enabled on"
        raise Precondition("it lacks jouet's hooks, which keep the proxy running", hint=hint)
    if is_read_only(path):
        raise Precondition(f"{path} is read-only")
    now, earlier = read_exactly(path), new.routed.get(agent.name)
    original = _without_proxy(earlier.undo, now) if earlier else now

    def read(file: Path) -> Json:
        is_own = real_path(file) == path
        return toggle_setting.parse(original or "", path) if is_own else other_routes.read(file)

    found = other_routes.find(caller, agent, new, read)
    theirs = other_routes.gateway_in(found) if gateway else ""
    target = Target.of(caller, route.API, agent=agent.name, gateway=theirs)
    if blocking := other_routes.in_the_way(found, route, target.gateway):
        offer = not gateway and all(one.name in route.GATEWAY_NAMES for one in blocking)
        problem = f"it has a route of its own: {some([*map(str, blocking)])}"
        raise Precondition(problem, hint="`--gateway` forwards to that" if offer else None)
    # Behind a gateway, the agent has lost those features already.
    values = {} if target.gateway else route.companions(settings, read)
    text, steps = original or "", list[Step]()
    for keys, value in ({route.URL_KEYS: new.url(target)} | values).items():
        text, step = toggle_setting.flip(text, path, keys, value, listed=False)
        steps.append(step)
    created = (str(path),) if original is None else ()
    undo = Undo(str(path), digest(original), digest(text), tuple(steps), created)
    new.routed[agent.name], new.targets[target.name] = Routed(target, undo), target
    proposal.edits[agent.name] = Edit(path, now, text, steps=tuple(steps))
    if not target.gateway:
        proposal.losses.append(f"{agent.title} will do without: {'; '.join(route.LOSES)}")


def _without_proxy(undo: Undo, now: str | None) -> str | None:
    """A setting that the user has changed since is theirs, and stays."""
    if now is None:
        return None
    if digest(now) in (undo.before, undo.after):
        return undo.restored(now)
    path = Path(undo.path)
    toggle_setting.parse(now, path)  # A file that can't be parsed is an error.
    for step in reversed(undo.steps):
        with suppress(Precondition):
            assert isinstance(step, toggle_setting.Flip)
            now = step.undo_amid_changes(now, path)
    return now
