"""Plan the changes that bring the user's entries up to date after an upgrade.

Nobody is asked, so only what is still as setup wrote it changes. What the user has removed stays
away, what they have edited stays as they left it, and Codex trusts only what it trusted before.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

from jouet import __version__, agents
from jouet.agents.settings import AgentSettings, Handler
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.base.text import some
from jouet.edits import toml_text
from jouet.setup import companion_files, hooks, installed, launcher, mcp_server, skill
from jouet.setup.entries import Entries
from jouet.setup.plan import Plan, is_read_only
from jouet.setup.problems import Problem

# What setup installed before it began to record which hooks it had written.
UNRECORDED_KINDS = (
    *("session-start", "prompt", "pre-tool", "post-tool", "tool-failure"),
    *("pre-compact", "stop", "session-end"),
)


@dataclass
class Done:
    news: list[Problem] = field(default_factory=list)
    waiting_for: list[str] = field(default_factory=list)
    """Files whose change is a reason to try again."""


def apply(caller: Caller) -> Done:
    """Each agent is refreshed whole or not at all. A fault that may pass is raised."""
    done, refreshed, path = Done(), [], launcher.path(caller)
    if path.exists():
        with suppress(OSError):  # One that can't be rewritten still finds this install.
            launcher.write(caller, path)
    for agent in (each.settings(caller.env) for each in agents.every()):
        paths = [agent.file(), agent.servers().path]
        if not hooks.mentions_jouet(agent, None):
            continue
        try:
            plan = _plan(caller, agent, done)
        except (Precondition, OSError) as error:
            message = f"could not update its hooks in {agent.title} after an upgrade ({error})"
            done.news.append(Problem("outdated", message, f"jouet setup {agent.name}"))
            done.waiting_for += map(str, paths)
            continue
        if plan.changes:
            launcher.write(caller, path)
            _apply_all_or_none(plan)
            refreshed.append(agent.title)
    if refreshed:
        message = (
            f"its hooks in {some(refreshed)} were brought up to date for version {__version__}"
        )
        done.news.insert(0, Problem("refreshed", f"{message}; to check them", "jouet doctor"))
    return done


def _plan(caller: Caller, agent: AgentSettings, done: Done) -> Plan:
    plan, path = Plan(caller.places), launcher.path(caller)
    entries = hooks.read(plan, agent, None)
    before = entries.ours()
    named = filter(None, (launcher.named_directly(handler.command) for handler in before))
    if other := next((install for install in named if install.is_another_one()), None):
        done.waiting_for += other.files
        return plan
    if before:
        _refresh_hooks(caller, entries)
        plan.write(agent.name, entries.path, entries.file.text, "update the hooks")
        _carry_trust(plan, entries, before)
        companion_files.plan_refresh(plan, agent)
    done.waiting_for += mcp_server.plan_refresh(plan, agent, path)
    for change in plan.changes:
        if is_read_only(change.target):
            raise Precondition(f"{change.path} is read-only")
    if not is_read_only(skill.place(agent, None)):
        skill.plan_refresh(plan, agent)
    plan.note_who_names_launcher()
    return plan


def _refresh_hooks(caller: Caller, entries: Entries) -> None:
    agent, marks = entries.agent, entries.marks
    wanted = hooks.wanted(agent, None, launcher.path(caller))
    fresh = {event: entries.fields_of(event, entry) for event, entry in wanted.items()}
    written = marks.written or {
        hook.event: fresh[hook.event] | {"command": None}
        for hook in agent.about.hooks
        if hook.kind in UNRECORDED_KINDS
    }
    left_alone = _depend_on_their_text(caller, entries)
    for handler in entries.ours():
        if handler.event in fresh and handler not in left_alone:
            base = written.get(handler.event, {})
            if launcher.named_directly(handler.command):
                base = base | {"command": handler.command}
            entries.set_fields(handler, _merged(base, handler.fields, fresh[handler.event]))
    for event in wanted.keys() - written.keys() - {handler.event for handler in entries.ours()}:
        entries.place(event, wanted[event])
    marks.written = fresh
    marks.since = marks.since or caller.clock()


def _merged(written: Json, present: Json, fresh: Json) -> Json:
    """A hook's fields: the fresh value of each that the user has not changed."""
    untouched = {key for key in fresh if present.get(key) == written.get(key)}
    return present | {key: value for key, value in fresh.items() if key in untouched}


def _depend_on_their_text(caller: Caller, entries: Entries) -> list[Handler]:
    """Hooks that a new command would switch on or off."""
    agent, ours = entries.agent, entries.ours()
    root = agent.project(caller.worktree) if caller.worktree else None
    switches = (installed.settings(agent, path) for path in agent.all_switches(root))
    found = [handler for settings in switches for handler in agent.disabled(settings, ours)]
    if record := agent.trust:
        # The agent may trust a hook with fields of the user's under a hash that we can't work out.
        config, usual = installed.settings(agent, record.path), {"type", "command", "timeout"}
        unusual = (handler for handler in ours if handler.fields.keys() != usual)
        found += (one for one in unusual if record.granted(config, entries.path, [one]))
    return found


def _carry_trust(plan: Plan, entries: Entries, before: list[Handler]) -> None:
    """A hook keeps its place, and so its trust. A new one is trusted if all the others were."""
    if not (record := entries.agent.trust):
        return
    text = plan.read(record.path)
    config = toml_text.parse(text, record.path)
    trusted = {one.at: not record.granted(config, entries.path, [one]) for one in before}
    kept = [one for one in entries.ours() if trusted.get(one.at, all(trusted.values()))]
    text = toml_text.edit(text, record.path, record.granted(config, entries.path, kept))
    plan.write(entries.agent.name, record.path, text, "keep jouet's hooks trusted")


def _apply_all_or_none(plan: Plan) -> None:
    """Codex runs none of our hooks while its record of trust and its hooks disagree."""
    try:
        plan.apply(plan.changes)
    except OSError:
        for change in reversed(plan.changes):
            change.roll_back()
        raise
