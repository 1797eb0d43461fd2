"""Find what keeps jouet's hooks or its MCP server from running in one agent."""

from __future__ import annotations

import os
import shlex
import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet import agents
from jouet.agents.json_lines import Lines
from jouet.agents.settings import AgentSettings, Handler
from jouet.agents.transcript import Header, Prompt, ToolCall
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.base.text import ago, count, some
from jouet.sessions import catalog
from jouet.setup import companion_files, hooks, launcher, mcp_server
from jouet.setup.created_files import Marks
from jouet.setup.entries import Entries
from jouet.setup.plan import Plan
from jouet.setup.problems import Problem, editing

SLACK_SECONDS = 2.0  # Between an agent's stamp on a call and the start of the call's hook.
MOST_READ = 20


class Unguarded(NamedTuple):
    header: Header
    last_call: float


def latest_unguarded(
    caller: Caller, agent: str, installed_at: float, project: Path | None
) -> Unguarded | None:
    """Find a session that made calls without our hooks, in the last day or since they last fired.

    A later hook in its folder clears it.
    """
    if not (reader := agents.get(agent).transcripts):
        return None
    now, fired = caller.clock(), hook_log.last_fired(caller.places, agent) or 0
    since = max(
        min(fired, now - hook_log.RECENT_SECONDS), now - hook_log.HEARD_SECONDS, installed_at
    )
    read = 0
    for session in catalog.find(
        caller, since=since, project=project, harness=agent, other_worktrees=False
    ):
        header = session.header
        folder = header.cwd and os.path.realpath(header.cwd)
        heard = hook_log.last_heard_from(caller.places, agent, header.id, folder)
        covered = max(since, heard + SLACK_SECONDS)
        if session.modified > covered and read < MOST_READ:
            read += 1
            if (last_call := _last_call(reader, session)) > covered:
                return Unguarded(header, last_call)
    return None


def _last_call(reader: agents.Reader, session: catalog.Listed) -> float:
    """Where calls have no time of their own, that of the prompt before them stands in."""
    prompted, last = session.header.started or 0.0, 0.0
    with suppress(Precondition, OSError):
        for step in reader.steps(Lines(session.path), session.header):
            if isinstance(step, Prompt):
                prompted = step.at or prompted
            elif isinstance(step, ToolCall) and step.tool != "other":  # Some others fire no hook.
                last = max(last, step.at or prompted)
    return last


STOP_HOOKS = ("unreadable", "missing_install", "untrusted", "untrusted_project", "switched_off")


class Checkup:
    """One agent, as it would run in the caller's folder. A scope is a project's root, or None."""

    def __init__(self, caller: Caller, agent: AgentSettings) -> None:
        self.caller = caller
        self.agent = agent
        self.launcher = launcher.path(caller)
        self.worktree = caller.worktree
        self.plan = Plan(caller.places)
        root = agent.project(caller.worktree) if caller.worktree else None
        self.root = root if root and hooks.is_project(agent, root) else None
        self.installs: dict[Path | None, Entries] = {}
        self.has_server = False
        self.reading = agent.file()

    def problems(self) -> Iterator[Problem]:
        try:
            yield from self._problems()
        except (Precondition, OSError) as error:
            yield self._problem("unreadable", str(error), editing(self.reading))

    def silence(self) -> Problem | None:
        """A session that made calls without our hooks, and why. Call `problems` first."""
        if not self.installs:
            return None
        name, caller, since = self.agent.name, self.caller, self._installed_at()
        # A project's hooks say nothing of sessions elsewhere.
        project = None if None in self.installs or not self.worktree else self.worktree.root
        if not (session := latest_unguarded(caller, name, since, project)):
            return None
        folder = Path(session.header.cwd or caller.cwd)
        there = Checkup(caller.at(folder), self.agent)
        known = [*launcher_problems(caller), *there.problems()]
        why, fix = self.agent.about.other_causes, self.agent.about.program
        if cause := next((one for one in known if one.code in STOP_HOOKS), None):
            why, fix = cause.message, cause.fix
        elif 0 < (session.header.started or 0) < since:
            why = "it began before the hooks were installed, so restart it"
        when = ago(caller.clock() - session.last_call)
        message = f"no hook fired for a session in {folder}, whose last call was {when}; {why}"
        return self._problem("not_firing", message, fix)

    def _installed_at(self) -> float:
        """Hooks that setup has no record of may have fired before sessions were told apart."""
        first = hook_log.first_heard_from(self.caller.places, self.agent.name)
        return min(
            entries.marks.since or max(entries.path.stat().st_mtime, first)
            for entries in self.installs.values()
        )

    def _problems(self) -> Iterator[Problem]:
        for scope in dict.fromkeys([None, self.root]):
            self.reading = self.agent.file(scope)
            if (entries := hooks.read(self.plan, self.agent, scope)).ours():
                self.installs[scope] = entries
        # A team's hooks for an agent that this user doesn't have are nobody's problem.
        if not self.agent.found():
            return
        if self.agent.about.hooks and not self.installs:
            agent = self.agent
            paths = (*agent.hook_files(), *agent.hidden_files(), agent.servers().path)
            if any(marks.since or marks.names_launcher for marks in map(self.plan.marks, paths)):
                message = "you ran setup for it, but its hooks are missing"
                yield self._problem("not_installed", message, self._setup(None))
            return
        if len(self.installs) > 1:
            message = "the hooks are installed for you and for this project; to keep only yours"
            fix = f"{self._setup(self.root)} --uninstall"
            yield self._problem("doubled", message, fix)
        folder = self.worktree and self.agent.lacking_folder(self.worktree)
        if folder and None not in self.installs:
            message = "the project's hooks don't run in this worktree until it has this folder"
            yield self._problem("not_installed", message, f"mkdir {shlex.quote(str(folder))}")
        for scope, entries in self.installs.items():
            yield from self._current(scope, entries)
            yield from self._trusted(scope, entries)
        yield from self._switched_on()
        for code, message, change in self.agent.blockers(self.caller.cwd, self._switches):
            fix = editing(change) if isinstance(change, Path) else change
            yield self._problem(code, message, fix)
        for scope in dict.fromkeys([None, self.root]):
            yield from self._served(scope)

    def _served(self, scope: Path | None) -> Iterator[Problem]:
        """The server is optional, so only one that is registered can be a problem."""
        self.reading = self.agent.servers(scope).path
        if not (entry := mcp_server.registered(self.plan, self.agent, scope)):
            return
        self.has_server = True
        program = mcp_server.command_line(entry)[0]
        if not shutil.which(program, path=self.agent.env.get("PATH", "")):
            message = f"the MCP server runs {program}, which can't be found"
            yield self._problem("mcp_missing_install", message, self._reach(program, scope))
        elif entry != mcp_server.wanted(self.agent, scope, entry, self.launcher):
            message = "the MCP server is from another version or install of jouet"
            yield self._problem("mcp_outdated", message, self._setup(scope))

    def _current(self, scope: Path | None, entries: Entries) -> Iterator[Problem]:
        self.reading = entries.path
        wanted = hooks.wanted(self.agent, scope, self.launcher)
        if gone := next(filter(None, map(self._missing, entries.ours())), None):
            message = f"the hooks run {gone}, which can't be found"
            yield self._problem("missing_install", message, self._setup(scope))
        elif self._copy(entries.path).install(wanted) != entries.original:
            message = "the hooks are incomplete, or from another version or install of jouet"
            yield self._problem("outdated", message, self._setup(scope))
        elif path := next(companion_files.outdated(self.plan, self.agent, scope), None):
            message = f"{path}, which loads the hooks, is missing or from another version of jouet"
            yield self._problem("outdated", message, self._setup(scope))
        elif (best := hooks.best_file(self.plan, self.agent, scope)) != entries.path:
            message = f"it warns at every start, as your other hooks are in {best}; to move jouet's"
            yield self._problem("outdated", message, self._setup(scope))

    def _trusted(self, scope: Path | None, entries: Entries) -> Iterator[Problem]:
        if not (record := self.agent.trust):
            return
        config = self._settings(record.path)
        if waiting := record.granted(config, entries.path, entries.ours()):
            message = f"it won't run {count(len(waiting), 'hook')} of jouet's until you trust them"
            yield self._problem("untrusted", message, self._setup(scope))
        if off := record.disabled(config, entries.path, entries.ours()):
            yield self._disabled(record.path, off)
        if scope:
            table, trusted = record.project(scope)
            if any(dig(config, *table, key) != value for key, value in trusted.items()):
                message = "it doesn't trust this project, and so doesn't run the project's hooks"
                fix = editing(record.path) if dig(config, *table) else self._setup(scope)
                yield self._problem("untrusted_project", message, fix)

    def _switched_on(self) -> Iterator[Problem]:
        ours = [handler for entries in self.installs.values() for handler in entries.ours()]
        decided = False
        for path in self.agent.all_switches(self.root):
            settings = self._switches(path)
            off = self.agent.switched_off(settings)
            if off and not decided:
                message = f"{path} switches all hooks off with {self.agent.about.hooks_switch}"
                yield self._problem("switched_off", message, editing(path))
            decided |= off is not None
            if named := self.agent.disabled(settings, ours):
                yield self._disabled(path, named)

    def _missing(self, handler: Handler) -> str | None:
        try:
            program, *words = shlex.split(handler.command)
        except ValueError:
            return None  # It is reported as outdated.
        search = self.agent.env.get("PATH", "")
        if launcher.ON_PATH in handler.command:
            program, search = "jouet", f"{self.launcher.parent}{os.pathsep}{search}"
        if not shutil.which(program, path=search):
            return program
        scripts = (word for word in words if word.endswith(".py"))
        return next((script for script in scripts if not os.path.exists(script)), None)

    def _reach(self, gone: str, scope: Path | None) -> str:
        """The command that mends a program which can't be found."""
        here = shlex.quote(os.path.dirname(launcher.THIS_INSTALL.python))
        return f'export PATH={here}:"$PATH"' if gone == "jouet" else self._setup(scope)

    def _copy(self, path: Path) -> Entries:
        self.reading = path
        return Entries(self.agent, path, self.plan.read(path), Marks())

    def _settings(self, path: Path) -> Json:
        self.reading = path
        if path.suffix == ".toml":
            from jouet.edits import toml_text

            return toml_text.parse(self.plan.read(path), path)
        return dict(self._copy(path).file.data)

    def _switches(self, path: Path) -> Json:
        """An organization's file that we may not read is no problem of the user's."""
        return self._settings(path) if os.access(path, os.R_OK) else {}

    def _disabled(self, path: Path, handlers: list[Handler]) -> Problem:
        events = some([handler.event for handler in handlers])
        return self._problem("switched_off", f"{path} switches off {events}", editing(path))

    def _setup(self, scope: Path | None) -> str:
        return f"jouet setup {self.agent.name}{' --project' if scope else ''}"

    def _problem(self, code: str, message: str, fix: str) -> Problem:
        return Problem(code, message, fix, self.agent.name)


def launcher_problems(caller: Caller, fix: str = "jouet setup") -> Iterator[Problem]:
    """One that is missing is reported with each hook that names it."""
    path = launcher.path(caller)
    named = launcher.install_in(path)
    if not named and path.exists():
        yield Problem(
            "missing_install", f"{path} was emptied or overwritten, so the hooks do nothing", fix
        )
    elif named and named.is_another_one():
        message = f"the hooks run another install of jouet, in {named.package}; to run this one"
        yield Problem("outdated", message, fix)
    elif named and not named.is_this_one():
        message = f"the hooks run the jouet in {named.package}, which can't be found"
        yield Problem("missing_install", message, fix)
