"""Check whether jouet is really at work in each agent, and say what to do where it isn't."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from jouet.agents import every, get
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.settings import HOOKS, WORK_RUNNER
from jouet.base.text import count, some
from jouet.llm import outage
from jouet.llm.queue import Queue
from jouet.rules.cache import Cache
from jouet.rules.rule import TRUST
from jouet.setup import git_hooks
from jouet.setup.agent_problems import Checkup, launcher_problems
from jouet.setup.problems import CHECKS, Problem, changing, of_rule
from jouet.store import private_store

FAULTS_SHOWN = 10


@dataclass(frozen=True, slots=True)
class Agent:
    name: str
    found: bool
    installed: bool
    files: list[Path]
    last_fired: float | None
    mcp: bool
    plugin: bool
    """Its plugin has answered a hook lately, which is the only sign of one."""


@dataclass(frozen=True, slots=True)
class Report:
    agents: list[Agent]
    problems: list[Problem]
    faults: list[hook_log.Fault]
    """The newest of the recent ones."""
    more_faults: int
    git_hooks: git_hooks.Status | None
    """None outside a repository."""


def examine(caller: Caller) -> Report:
    agents: list[Agent] = []
    problems: list[Problem] = []
    for each in every():
        name, check = each.name, Checkup(caller, each.settings(caller.env))
        problems += check.problems()
        problems += filter(None, [check.silence()])
        files = [entries.path for entries in check.installs.values()]
        fired = hook_log.last_fired(caller.places, name)
        found, plugin = check.agent.found(), _has_plugin(caller, name)
        agents.append(Agent(name, found, bool(files), files, fired, check.has_server, plugin))
    if not any(agent.installed or agent.plugin for agent in agents):
        # Someone who has set up one agent chose to leave the others alone.
        named = {problem.agent for problem in problems}
        problems += (
            Problem("not_installed", "the hooks are not installed", f"jouet setup {name}", name)
            for name in (agent.name for agent in agents if agent.found)
            if name not in named and get(name).hooks
        )
    git, git_problems = git_hooks.examine(caller)
    problems += git_problems
    if any(agent.installed for agent in agents):
        problems += launcher_problems(caller)
    elif git and git.installed:
        problems += launcher_problems(caller, "jouet setup --git")
    for row in (*CHECKS, _switched_off, _rules, _runner):
        problems += row(caller)
    if recent := hook_log.recent_faults(caller):
        log = shlex.quote(str(caller.places.state / "faults"))
        message = f"{count(len(recent), 'hook fault')} in the last day, listed below; to clear them"
        problems.append(Problem("faults", message, f"rm -r {log}"))
    return Report(agents, problems, recent[-FAULTS_SHOWN:], len(recent[:-FAULTS_SHOWN]), git)


def examine_with_store(caller: Caller) -> tuple[Report, list[Problem]]:
    """This reads all of the private store too. The list has what was put right on the way."""
    report = examine(caller)
    found = list(private_store.problems(caller)) if caller.worktree else []
    news = list(private_store.news(caller))
    report.problems.extend(found + [one for one in news if one.code == "restore_interrupted"])
    return report, [one for one in news if one.code == "state_restored"]


def _has_plugin(caller: Caller, agent: str) -> bool:
    fired = hook_log.last_fired(caller.places, hook_log.plugin_of(agent))
    return fired is not None and caller.clock() - fired < hook_log.HEARD_SECONDS


def _switched_off(caller: Caller) -> Iterator[Problem]:
    if not caller.settings[HOOKS]:
        source = caller.settings.chosen[HOOKS.key][1]
        yield Problem("switched_off", f"{source} switches jouet's hooks off", changing(source))


def _rules(caller: Caller) -> Iterator[Problem]:
    if Cache(caller).notices() == []:
        return
    from jouet.rules import library

    said = library.load(caller, write_cache=False).notices
    yield from (of_rule(notice) for notice in said if notice.state != "untrusted")
    if names := [notice.rule for notice in said if notice.state == "untrusted" and notice.rule]:
        message = f"this repository's rules don't run until you trust them: {some(names)}"
        yield Problem("untrusted_rules", message, TRUST)


def _runner(caller: Caller) -> Iterator[Problem]:
    if not caller.settings[WORK_RUNNER]:
        return
    try:
        down, waiting = outage.current(caller), Queue(caller).waiting()
    except Precondition as error:
        yield Problem("runner", error.message, "jouet work list")
        return
    if down and waiting:
        message = f"the runner can't do {count(len(waiting), 'item')} ({down.cause}); to try again"
        yield Problem("runner", message, "jouet work run --limit 1")
