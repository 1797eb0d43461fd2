"""Planning the MCP server's registration in each agent, for the user or for one project."""

from __future__ import annotations

import copy
import sys
from pathlib import Path

from jouet.agents.wiring import Json, ServerList, Wiring
from jouet.setup import registration
from jouet.setup.footprint import Marks
from jouet.setup.plan import Plan

# Without -P, a module in the repository where the server starts could stand in for one of ours.
THIS_INSTALL = (sys.executable, "-EP", "-m", "jouet", "mcp")
PORTABLE = ("jouet", "mcp")


def registered(plan: Plan, agent: Wiring, root: Path | None) -> Json | None:
    """Our entry, if there is one."""
    place = agent.servers(root)
    entry = registration.read(agent, place, _text(plan, place), Marks()).entry
    return entry if registration.is_ours(entry) else None


def wanted(agent: Wiring, root: Path | None, present: Json | None) -> Json:
    """What the user has added to our entry, such as a timeout or a variable, stays."""
    entry = agent.server(*(PORTABLE if root and not agent.private_file_name else THIS_INSTALL))
    for key, theirs in (present or {}).items():
        ours = entry.get(key)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            entry[key] = ours | theirs
        elif key not in ("command", "args"):
            entry[key] = theirs
    return entry


def plan_server(plan: Plan, agent: Wiring, root: Path | None, *, install: bool) -> None:
    place = agent.servers(root)

    def edited(text: str, marks: Marks) -> str:
        file = registration.read(agent, place, text, marks)
        if file.entry is not None and not registration.is_ours(file.entry):
            return text
        if not install:
            return file.remove() if file.entry else text
        entry = wanted(agent, root, file.entry)
        return text if entry == file.entry else file.put(entry)

    text, marks = _text(plan, place), plan.marks(place.path)
    present, before = registration.read(agent, place, text, Marks()).entry, copy.deepcopy(marks)
    if install and present is not None and not registration.is_ours(present):
        plan.notes.append(f"{agent.title}: {place.path} has another MCP server named jouet")
    verb = "remove" if not install else "update" if present else "add"
    again = (lambda newer: edited(newer, before)) if place.busy else None
    plan.write(agent.name, place.path, edited(text, marks), f"{verb} the MCP server", again=again)


def _text(plan: Plan, place: ServerList) -> str:
    if place.busy:
        plan.expect_large(place.path)
    return plan.read(place.path)
