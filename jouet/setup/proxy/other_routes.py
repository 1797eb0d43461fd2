"""Find the routes of the user's own, which the proxy never takes over."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import urlsplit

from jouet.agents import Agent
from jouet.agents.routes import Evidence, Route
from jouet.agents.settings import Read
from jouet.base.caller import Caller
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.edits import toggle_setting
from jouet.edits.changes import read_exactly
from jouet.setup.proxy.state import VENDORS, Routed, State


def read(path: Path) -> Json:
    return toggle_setting.parse(read_exactly(path) or "", path)


def route_of(agent: Agent) -> Route:
    if agent.route is None:
        raise Precondition(f"the proxy doesn't work with {agent.title}")
    return agent.route


def find(caller: Caller, agent: Agent, state: State, read: Read = read) -> list[Evidence]:
    """List the signs of any route but the vendor's and the proxy's."""
    route, settings = route_of(agent), agent.settings(caller.env)
    worktree, vendor = caller.worktree, VENDORS[route.API].default
    projects = [caller.cwd, *([worktree.root, settings.project(worktree)] if worktree else [])]
    found = (one for folder in projects for one in route.evidence(settings, folder, read))
    return [
        one
        for one in dict.fromkeys(found)
        if one.url.rstrip("/") != vendor and f"/{state.token}/" not in one.url
    ]


def in_the_way(found: Iterable[Evidence], route: Route, gateway: str) -> list[Evidence]:
    """Leave out the signs of the gateway that the proxy forwards to."""

    def is_of_gateway(one: Evidence) -> bool:
        is_elsewhere = one.outranks_ours or one.url.rstrip("/") not in ("", gateway)
        return one.name in route.GATEWAY_NAMES and not is_elsewhere

    return [one for one in found if not (gateway and is_of_gateway(one))]


def gateway_in(found: Sequence[Evidence]) -> str:
    """Return the first address, or nothing. One that may hold a secret would have to be stored."""
    one = next((one for one in found if one.url), None)
    if one is None:
        return ""
    try:
        parts = urlsplit(one.url)
        is_plain = parts.hostname and parts.port != 0 and not (parts.query or "@" in parts.netloc)
    except ValueError:
        is_plain = False
    if not (is_plain and parts.scheme in ("http", "https")):
        raise Precondition(f"{one} is not a plain http or https address")
    return one.url.rstrip("/")


def names_proxy(state: State, routed: Routed, agent: Agent) -> bool:
    said = dig(read(Path(routed.undo.path)), *route_of(agent).URL_KEYS)
    return bool(said == state.url(routed.target))
