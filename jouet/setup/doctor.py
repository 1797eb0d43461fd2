"""Whether jouet is really at work in each agent, and what to do where it isn't."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jouet import hooklog, redact
from jouet.agents import NAMES
from jouet.agents.wiring import wiring
from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.rules import library, notices
from jouet.settings import HOOKS, WORK_RUNNER
from jouet.setup import git_hooks, hooks
from jouet.setup.checkup import Checkup, Problem, editing
from jouet.text import count, some
from jouet.work import outage
from jouet.work.queue import Queue

RECENT_SECONDS = 24 * 3600
FAULTS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    found: bool
    installed: bool
    files: list[Path]
    last_fired: float | None
    mcp: bool


@dataclass(frozen=True, slots=True)
class Report:
    agents: list[Agent]
    problems: list[Problem]
    faults: list[hooklog.Fault]
    """The newest of the recent ones."""
    more_faults: int
    git_hooks: git_hooks.Status | None
    """None outside a repository."""


def examine(caller: Caller, command: hooks.Command, git_command: git_hooks.Command) -> Report:
    agents: list[Agent] = []
    problems: list[Problem] = []
    for name in NAMES:
        check = Checkup(caller, wiring(name, caller.env), command)
        problems += check.problems()
        files = [entries.path for entries in check.installs.values()]
        fired = hooklog.last_fired(caller.places, name)
        agents.append(Agent(name, check.agent.found(), bool(files), files, fired, check.has_server))
    git, git_problems = git_hooks.examine(caller, git_command)
    problems += [*git_problems, *_settings(caller), *_rules(caller), *_runner(caller)]
    since = caller.clock() - RECENT_SECONDS
    recent = [fault for fault in hooklog.faults(caller.places) if fault.at >= since]
    if recent:
        log = shlex.quote(str(caller.places.state / "faults"))
        message = f"{count(len(recent), 'hook fault')} in the last day; once dealt with, clear them"
        problems.append(Problem("faults", message, f"rm -r {log}"))
    return Report(agents, problems, recent[-FAULTS_SHOWN:], len(recent[:-FAULTS_SHOWN]), git)


def _settings(caller: Caller) -> Iterator[Problem]:
    settings = caller.settings
    for message in (*settings.errors, *settings.ignored):
        source = message.split(": ")[0].split(" is ")[0]
        yield Problem("settings", message, _change(source))
    for config in redact.configs():
        yield from (Problem("gitleaks", line, editing(config.path)) for line in config.problems())
    if not settings[HOOKS]:
        source = settings.chosen[HOOKS.key][1]
        yield Problem("switched_off", f"{source} switches jouet's hooks off", _change(source))


def _rules(caller: Caller) -> Iterator[Problem]:
    rules = library.load(caller, write_cache=False)
    for state, _, message, fix in rules.notices:
        if state != "untrusted":
            yield Problem(
                "untrusted_rules" if fix == notices.TRUST else "broken_rule", message, fix
            )
    if names := [rule for state, rule, *_ in rules.notices if state == "untrusted" and rule]:
        message = f"this repository's rules don't run until you trust them: {some(names)}"
        yield Problem("untrusted_rules", message, "jouet rule trust")


def _runner(caller: Caller) -> Iterator[Problem]:
    if not caller.settings[WORK_RUNNER]:
        return
    try:
        down, waiting = outage.current(caller), Queue(caller).waiting()
    except Precondition as error:
        yield Problem("runner", error.message, "jouet work list")
        return
    if down and waiting:
        message = f"the runner can't do {count(len(waiting), 'item')} ({down.cause}); once mended"
        yield Problem("runner", message, "jouet work run --limit 1")


def _change(source: str) -> str:
    return f"unset {source}" if source.startswith("JOUET_") else editing(source)
