"""Plan the hooks, and the trust in them, that each agent gets."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from jouet import agents
from jouet.agents.settings import AgentSettings, Handler
from jouet.base.caller import Caller
from jouet.base.documents import dig
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.places import Worktree
from jouet.base.text import count
from jouet.edits import toml_text
from jouet.setup import launcher
from jouet.setup.entries import Entries, Wanted
from jouet.setup.mcp_server import plan_approval, plan_server
from jouet.setup.plan import Plan, is_read_only
from jouet.setup.skill import plan_rename, plan_skill


def carry(plan: Plan, entries: Entries, before: list[Handler]) -> None:
    """Drop the trust of hooks that went, and move that of hooks which moved. It grants nothing."""
    record = entries.agent.trust
    if not record or before == entries.handlers():
        return
    text = plan.read(record.path)
    config = toml_text.parse(text, record.path)
    edits = record.carried(config, entries.path, before, entries.handlers())
    summary = "remove the trust entries of jouet's old hooks; your other hooks stay trusted"
    plan.write(entries.agent.name, record.path, toml_text.edit(text, record.path, edits), summary)


def ask(plan: Plan, entries: Entries, root: Path | None) -> None:
    agent, record = entries.agent, entries.agent.trust
    if not record:
        return
    text = plan.read(record.path)
    config = toml_text.parse(text, record.path)
    edits = record.granted(config, entries.path, entries.ours())
    subjects = [f"jouet's {count(len(edits), 'hook')}"] if edits else []
    if root:
        table, trusted = record.project(root)
        # A project that the user chose not to trust stays that way.
        if not dig(config, *table):
            edits[table] = trusted
            subjects.append("this project")
            plan.marks(record.path).added.append(str(root))
        elif not trusted.items() <= dict(dig(config, *table)).items():
            plan.notes.append(f"{agent.title}: no hook runs here until you trust this project")
    subject = " and ".join(subjects)
    question = f"Mark {subject} as trusted in {agent.title}?"
    text = toml_text.edit(text, record.path, edits)
    plan.write(agent.name, record.path, text, f"trust {subject}", question)


def withdraw(plan: Plan, agent: AgentSettings, root: Path) -> None:
    """Take back a project's trust, if it was setup that gave it."""
    record = agent.trust
    if not record or str(root) not in plan.marks(record.path).added:
        return
    plan.marks(record.path).added.remove(str(root))
    text = plan.read(record.path)
    table, trusted = record.project(root)
    if dig(toml_text.parse(text, record.path), *table) == trusted:
        text = toml_text.edit(text, record.path, {table: None})
        plan.write(agent.name, record.path, text, "stop trusting this project")


def plan_install(caller: Caller, names: Sequence[str], *, project: bool, mcp: bool = True) -> Plan:
    plan, worktree = Plan(caller.places), _scope(caller, project)
    chosen = [agent for agent in _agents(caller, names) if names or agent.found()]
    if not chosen:
        hint = f"name one: `jouet setup {'|'.join(agents.names())}`"
        raise NotFound("found no agent on this machine", hint=hint)
    for agent in chosen:
        if worktree and read(plan, agent, None).ours():
            plan.notes.append(
                f"{agent.title}: your own hooks already cover this project; to move them here,"
                f" run `jouet setup --uninstall {agent.name}` first"
            )
            _remove_private(plan, agent, worktree, mcp=mcp)
            plan_rename(plan, agent, agent.project(worktree))
            continue
        if not worktree and caller.worktree:
            _make_way(plan, agent, caller.worktree, mcp=mcp)
        _install(caller, plan, agent, worktree, mcp=mcp)
    plan.leave_read_only_files()
    plan.add_launcher(caller)
    return plan


def plan_uninstall(
    caller: Caller, names: Sequence[str], *, project: bool, mcp: bool = True
) -> Plan:
    from jouet.setup.proxy import switching

    plan, worktree = Plan(caller.places), _scope(caller, project)
    plan.stops_proxy = not project and switching.plan_removal(caller, plan, names)
    for agent in _agents(caller, names):
        _uninstall(plan, agent, worktree, mcp=mcp)
    plan.leave_read_only_files()
    plan.notes += _context_changes(caller, names, worktree)
    if plan.changes or not (worktree or names):
        plan.drop_launcher(caller, also_for_teams=not worktree)
    return plan


def read(plan: Plan, agent: AgentSettings, root: Path | None) -> Entries:
    return _entries(plan, agent, agent.file(root))


def best_file(plan: Plan, agent: AgentSettings, root: Path | None) -> Path:
    """Of the files that can hold our hooks, choose the only one that has the user's other hooks."""
    if len(paths := agent.hook_files(root)) == 1:
        return paths[0]
    found = (_entries(plan, agent, path) for path in paths)
    used = [entries.path for entries in found if entries.handlers() != entries.ours()]
    return used[0] if len(used) == 1 and not is_read_only(used[0]) else agent.file(root)


def wanted(agent: AgentSettings, root: Path | None, launcher_path: Path) -> Wanted:
    shared = root and not agent.about.private_hooks_file
    command = launcher.portable if shared else partial(launcher.command, launcher_path)
    hooks = agent.about.hooks
    return {hook.event: agent.entry(hook, command(agent.name, hook.kind)) for hook in hooks}


def is_project(agent: AgentSettings, root: Path) -> bool:
    """In a repository at the home folder, the project's settings are the user's own."""
    return agent.file(root).resolve() != agent.file().resolve()


def _entries(plan: Plan, agent: AgentSettings, path: Path) -> Entries:
    return Entries(agent, path, plan.read(path), plan.marks(path))


def _context_changes(caller: Caller, names: Sequence[str], worktree: Worktree | None) -> list[str]:
    """Name what `jouet context apply` changed. The user chose those changes, so they stay."""
    from jouet.context import decisions

    def is_concerned(row: decisions.Subject) -> bool:
        is_here = not worktree or row.project == str(worktree.root)
        return is_here and (not names or row.agent in names)

    try:
        made = [one for one in decisions.load(caller) if one.revertible and one.action != "dismiss"]
    except Precondition as error:
        return [f"can't tell what `jouet context apply` changed: {error}"]
    return [
        f"your decision to {one.what} stays in force; `jouet context revert {one.number}` undoes it"
        for one in made
        if any(map(is_concerned, one.rows))
    ]


def _agents(caller: Caller, names: Sequence[str]) -> list[AgentSettings]:
    known = agents.names()
    if unknown := [name for name in names if name not in known]:
        raise Usage(f"there is no agent {unknown[0]!r}", hint=f"choose from {', '.join(known)}")
    return [agents.get(name).settings(caller.env) for name in known if name in names or not names]


def _scope(caller: Caller, project: bool) -> Worktree | None:
    if not project:
        return None
    if not caller.worktree:
        raise Precondition("--project needs a git repository, and this folder is in none")
    if caller.worktree.root.resolve() == caller.places.home.resolve():
        raise Precondition("this repository is your home folder", hint="leave out --project")
    return caller.worktree


def _install(
    caller: Caller, plan: Plan, agent: AgentSettings, worktree: Worktree | None, *, mcp: bool
) -> None:
    root = agent.project(worktree) if worktree else None
    if (path := best_file(plan, agent, root)) != agent.file(root):
        _remove_hooks(plan, read(plan, agent, root))
    entries = _entries(plan, agent, path)
    before, verb = entries.handlers(), "update" if entries.ours() else "add"
    text = entries.install(wanted(agent, root, launcher.path(caller)))
    entries.marks.since = caller.clock()
    plan.write(agent.name, entries.path, text, f"{verb} {count(len(entries.ours()), 'hook')}")
    if worktree:
        _exclude(plan, agent, worktree, wanted=True)
        if folder := agent.lacking_folder(worktree):
            plan.notes.append(f"{agent.title}: no hook runs in this worktree until {folder} exists")
    carry(plan, entries, before)
    if mcp:
        plan_server(plan, agent, root, launcher.path(caller))
    ask(plan, entries, root)
    plan_skill(plan, agent, root, wanted=True)
    if mcp:
        plan_approval(plan, caller, agent, root)


def _uninstall(plan: Plan, agent: AgentSettings, worktree: Worktree | None, *, mcp: bool) -> None:
    root = agent.project(worktree) if worktree else None
    if mcp:
        plan_server(plan, agent, root, None)
    _remove_hooks(plan, read(plan, agent, root))
    plan_skill(plan, agent, root, wanted=False)
    if worktree:
        _exclude(plan, agent, worktree, wanted=False)
        withdraw(plan, agent, agent.project(worktree))


def _remove_hooks(plan: Plan, entries: Entries) -> None:
    before, summary = entries.handlers(), f"remove {count(len(entries.ours()), 'hook')}"
    plan.write(entries.agent.name, entries.path, entries.uninstall(), summary)
    carry(plan, entries, before)


def _make_way(plan: Plan, agent: AgentSettings, worktree: Worktree, *, mcp: bool) -> None:
    """The user's hooks cover every project. A team's file is still not ours to empty."""
    root = agent.project(worktree)
    try:
        doubled = is_project(agent, root) and read(plan, agent, root).ours()
    except Precondition:
        return  # The agent can't read it either, so no hook in it fires.
    if doubled and not _remove_private(plan, agent, worktree, mcp=mcp):
        plan.notes.append(
            f"{agent.title}: {agent.file(root)} has jouet's hooks too; to remove them,"
            f" run `jouet setup --project --uninstall {agent.name}`"
        )


def _remove_private(plan: Plan, agent: AgentSettings, worktree: Worktree, *, mcp: bool) -> bool:
    if agent.about.private_hooks_file:
        _uninstall(plan, agent, worktree, mcp=mcp)
    return bool(agent.about.private_hooks_file)


def _exclude(plan: Plan, agent: AgentSettings, worktree: Worktree, *, wanted: bool) -> None:
    """Have git ignore a private file, since the agent does so only if it made the file itself."""
    if not agent.about.private_hooks_file:
        return
    path = worktree.common_dir / "info/exclude"
    name = agent.file(worktree.root).relative_to(worktree.root)
    # Worktrees share this file, so each that has hooks of its own has lines of its own.
    owner = worktree.git_dir if agent.project(worktree) == worktree.root else worktree.common_dir
    lines = f"# Added by `jouet setup --project` for {owner.name}\n/{name}\n"
    text = plan.read(path)
    if not wanted:
        plan.write(agent.name, path, text.replace(lines, ""), f"stop ignoring {name}")
    elif lines not in text:
        plan.write(agent.name, path, lines + text, f"ignore {name}")
