"""Planning the MCP server's registration in each agent, for the user or for one project."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from pathlib import Path

from jouet.agents.wiring import Json, ServerList, Wiring
from jouet.setup import registration
from jouet.setup.footprint import Marks
from jouet.setup.launcher import Install
from jouet.setup.plan import Plan

BEFORE_THE_LAUNCHER = ["-EP", "-m", "jouet", "mcp"]
"""The arguments of an entry whose command is an install's own Python."""


def registered(plan: Plan, agent: Wiring, root: Path | None) -> Json | None:
    """Our entry, if there is one."""
    place = agent.servers(root)
    entry = registration.read(agent, place, _text(plan, place), Marks()).entry
    return entry if registration.is_ours(entry) else None


def wanted(agent: Wiring, root: Path | None, present: Json | None, launcher: Path) -> Json:
    """What the user has added to our entry, such as a timeout or a variable, stays."""
    entry = agent.server("jouet" if root and not agent.private_file_name else str(launcher), "mcp")
    for key, theirs in (present or {}).items():
        ours = entry.get(key)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            entry[key] = ours | theirs
        elif key not in ("command", "args"):
            entry[key] = theirs
    return entry


def plan_server(plan: Plan, agent: Wiring, root: Path | None, launcher: Path | None) -> None:
    """Register the server, or with no launcher take it out."""
    place = agent.servers(root)
    present = registration.read(agent, place, _text(plan, place), Marks()).entry
    if launcher and present is not None and not registration.is_ours(present):
        plan.notes.append(f"{agent.title}: {place.path} has another MCP server named jouet")
    verb = "remove" if not launcher else "update" if present else "add"

    def change(old: Json | None) -> Json | None:
        return wanted(agent, root, old, launcher) if launcher else None

    _edit(plan, agent, place, verb, change)


def plan_refresh(plan: Plan, agent: Wiring, launcher: Path) -> list[str]:
    """Have the user's entry run the launcher, or return the other install's Python that it runs."""
    entry = registered(plan, agent, None)
    if not entry or entry["args"] != BEFORE_THE_LAUNCHER:
        return []
    python = str(entry["command"])
    if os.path.exists(python) and not Install(python, "").is_this_one():
        return [python]
    command = {"command": str(launcher), "args": ["mcp"]}
    _edit(plan, agent, agent.servers(), "update", lambda old: old and old | command)
    return []


def _edit(
    plan: Plan,
    agent: Wiring,
    place: ServerList,
    verb: str,
    change: Callable[[Json | None], Json | None],
) -> None:
    def edited(text: str, marks: Marks) -> str:
        file = registration.read(agent, place, text, marks)
        if file.entry is not None and not registration.is_ours(file.entry):
            return text
        if (entry := change(file.entry)) == file.entry:
            return text
        return file.put(entry) if entry else file.remove()

    text, marks = _text(plan, place), plan.marks(place.path)
    before = copy.deepcopy(marks)
    again = (lambda newer: edited(newer, before)) if place.busy else None
    plan.write(agent.name, place.path, edited(text, marks), f"{verb} the MCP server", again=again)


def _text(plan: Plan, place: ServerList) -> str:
    if place.busy:
        plan.expect_large(place.path)
    return plan.read(place.path)
