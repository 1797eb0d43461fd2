"""Register jouet's MCP server in each agent, for the user or for one project."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from jouet.agents.settings import AgentSettings, ServerList
from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.edits import toml_text
from jouet.edits.json_text import BLANK, JsonSettings, name_of
from jouet.setup.created_files import Marks
from jouet.setup.launcher import Install
from jouet.setup.plan import Approval, Plan

NAME = "jouet"
APPROVAL_SECONDS = 30


def read(
    agent: AgentSettings, place: ServerList, text: str, marks: Marks
) -> InJson | InToml | InYaml:
    if place.path.suffix == ".yaml":
        return InYaml(place, text, marks)
    if place.path.suffix == ".toml":
        return InToml(place, text)
    return InJson(agent, place, text, marks)


def is_ours(entry: object) -> bool:
    """Whether it starts any install of jouet. Someone else's server may have our name."""
    return [Path(word).name for word in command_line(entry)[-2:]] == [NAME, "mcp"]


def command_line(entry: object) -> list[str]:
    """Return the program and arguments of an entry, in any agent's form."""
    command, arguments = dig(entry, "command") or dig(entry, "cmd"), dig(entry, "args")
    words = [command, *arguments] if isinstance(arguments, list) else command
    return list(map(str, words)) if isinstance(words, list) else []


class InYaml:
    def __init__(self, place: ServerList, text: str, marks: Marks) -> None:
        from jouet.edits.yaml_text import YamlText

        self.marks = marks
        text = text if text or place.path.exists() else "\n"  # A new file ends in a line break.
        self.yaml, (self.key,) = YamlText(text, place.path), place.keys
        self.entry = self.yaml.get(place.keys, dict).get(NAME)

    def put(self, entry: Json | None) -> str:
        from jouet.edits.yaml_text import Tangled

        try:
            if self.entry is not None:
                self.yaml.remove((self.key, NAME))
            if entry:
                self.yaml.add(self.key, NAME, entry)
        except Tangled:
            problem = f"{self.yaml.path}: can't change `{self.key}` without changing more"
            raise Precondition(problem, hint="`--no-mcp` leaves this file alone") from None
        return self.yaml.text

    def remove(self) -> str:
        text = self.put(None)
        return "" if self.marks.created and not text.strip() else text


class InToml:
    def __init__(self, place: ServerList, text: str) -> None:
        self.path, self.keys, self.text = place.path, (*place.keys, NAME), text
        self.entry = dig(toml_text.parse(text, self.path), *self.keys)

    def put(self, entry: Json) -> str:
        return toml_text.edit(self.text, self.path, {self.keys: entry})

    def remove(self) -> str:
        return toml_text.edit(self.text, self.path, {self.keys: None})


class InJson:
    def __init__(self, agent: AgentSettings, place: ServerList, text: str, marks: Marks) -> None:
        self.json = JsonSettings(
            text, place.path, marks.padding, comments=agent.about.allows_comments
        )
        self.marks, self.keys = marks, (*place.keys, NAME)
        self.entry = dig(self.json.data, *self.keys)

    def put(self, entry: Json) -> str:
        if not self.json.original.strip(BLANK):
            self.marks.blank = self.json.original
        self.json.set(self.keys, entry)
        return self.json.text

    def remove(self) -> str:
        self.json.take_out(self.keys)
        for box in (self.keys[:depth] for depth in range(len(self.keys))):
            if not dig(self.json.data, *box):
                self.marks.padding.pop(name_of(box), None)
        if self.marks.blank is None or self.json.text.strip() != "{}":
            return self.json.text
        blank, self.marks.blank = self.marks.blank, None
        return blank


BEFORE_THE_LAUNCHER = ["-EP", "-m", "jouet", "mcp"]
"""The arguments of an entry whose command is an install's own Python."""


def registered(plan: Plan, agent: AgentSettings, root: Path | None) -> Json | None:
    """Our entry, if there is one."""
    if root and not agent.about.has_project_servers:
        return None
    place = agent.servers(root)
    entry = read(agent, place, _text(plan, place), Marks()).entry
    return entry if is_ours(entry) else None


def wanted(agent: AgentSettings, root: Path | None, present: Json | None, launcher: Path) -> Json:
    """What the user has added to our entry, such as a timeout or a variable, stays."""
    entry = agent.server(
        "jouet" if root and not agent.about.private_hooks_file else str(launcher), "mcp"
    )
    for key, theirs in (present or {}).items():
        ours = entry.get(key)
        if isinstance(ours, dict) and isinstance(theirs, dict):
            entry[key] = ours | theirs
        elif key not in (agent.about.server_command_field, "args"):
            entry[key] = theirs
    return entry


def plan_server(plan: Plan, agent: AgentSettings, root: Path | None, launcher: Path | None) -> None:
    """Register the server, or with no launcher take it out."""
    if root and not agent.about.has_project_servers:
        if launcher:
            plan.notes.append(f"{agent.title}: it has no list of MCP servers for one project")
        return
    place = agent.servers(root)
    present = read(agent, place, _text(plan, place), Marks()).entry
    mark = agent.about.first_start_mark
    if launcher and mark and not (root or present or agent.path(mark).exists()):
        plan.notes.append(
            f"{agent.title}: to add the MCP server, start it once and run setup again;"
            " settings that it finds at its first start make it approve every shell command"
        )
        return
    if launcher and present is not None and not is_ours(present):
        plan.notes.append(
            f"{agent.title}: {place.path} has another MCP server named jouet,"
            " so jouet's own was not added"
        )
    if not launcher:
        plan.marks(place.path).approved_in = []
    verb = "remove" if not launcher else "update" if present else "add"

    def change(old: Json | None) -> Json | None:
        return wanted(agent, root, old, launcher) if launcher else None

    _edit(plan, agent, place, verb, change)


def plan_approval(plan: Plan, caller: Caller, agent: AgentSettings, root: Path | None) -> None:
    """Have the agent's own program approve the server, which it does for one folder at a time."""
    about, path = agent.about, agent.servers(root).path
    if not (about.approves_server_with and registered(plan, agent, root)):
        return
    argv = [about.program, *about.approves_server_with, NAME]
    folder = caller.worktree.root if caller.worktree else caller.cwd
    # An entry that has changed needs a new approval.
    if any(change.path == path for change in plan.changes):
        plan.marks(path).approved_in = []
    if str(folder) in plan.marks(path).approved_in:
        return
    if not subprocesses.installed(about.program, caller.env):
        return  # The editor asks by itself.
    marks = copy.deepcopy(plan.marks(path))
    marks.approved_in.append(str(folder))
    summary = f"run `{' '.join(argv)}` in {folder}"
    question = f"Approve jouet's MCP server in {agent.title}, for this folder?"
    run = partial(subprocesses.ask, argv, cwd=folder, env=caller.env, seconds=APPROVAL_SECONDS)
    text = plan.exact_text(path)
    plan.changes.append(Approval(path, text, text, agent.name, summary, marks, question, run=run))


def plan_refresh(plan: Plan, agent: AgentSettings, launcher: Path) -> list[str]:
    """Have the user's entry run the launcher, or return the other install's Python that it runs."""
    entry = registered(plan, agent, None)
    if not entry or entry.get("args") != BEFORE_THE_LAUNCHER:
        return []
    python = str(entry["command"])
    if os.path.exists(python) and not Install(python, "").is_this_one():
        return [python]
    command = {"command": str(launcher), "args": ["mcp"]}
    _edit(plan, agent, agent.servers(), "update", lambda old: old and old | command)
    return []


def _edit(
    plan: Plan,
    agent: AgentSettings,
    place: ServerList,
    verb: str,
    change: Callable[[Json | None], Json | None],
) -> None:
    def edited(text: str, marks: Marks) -> str:
        file = read(agent, place, text, marks)
        if file.entry is not None and not is_ours(file.entry):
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
