"""This package adds jouet to a repository's git hooks, and takes it out again.

`hooks_folder` finds where git looks for hooks, and `scripts` adds to the hooks there.
`managers` takes jouet out of the settings of lefthook and pre-commit.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.text import some
from jouet.setup import launcher
from jouet.setup.git_hooks import managers, scripts
from jouet.setup.git_hooks.hooks_folder import HOOKS, OWNER, Site, may_be_committed
from jouet.setup.plan import Plan
from jouet.setup.problems import Problem

SETUP = "jouet setup --git"


@dataclass(frozen=True, slots=True)
class Status:
    installed: bool
    files: list[Path]


def plan_install(caller: Caller) -> Plan:
    plan, site = Plan(caller.places), Site.of(caller)
    _install(plan, site, launcher.path(caller))
    plan.add_launcher(caller)
    if site.everywhere:
        plan.notes.append(f"core.hooksPath is {site.folder}, so this affects every repository")
    if activate := _activation(site):
        plan.notes.append(f"commit the change, and run `{activate}` for the hooks to run")
    if plan.changes and (hooks := managers.LEFTHOOK.runs_at(plan, site)):
        plan.notes.append(
            f"lefthook rewrites {some(hooks)} when its settings change;"
            f" `jouet doctor` then tells you to run `{SETUP}` again"
        )
    return plan


def plan_uninstall(caller: Caller, *, everywhere: bool = False) -> Plan:
    """Hooks that all of the user's repositories share stay, unless `everywhere`."""
    plan, site = Plan(caller.places), Site.of(caller)
    folders = [site.default, site.husky or site.folder]
    if site.everywhere and any(_scripts(plan, site.folder)):
        said = "so this affects every repository" if everywhere else "whose hooks stay"
        plan.notes.append(f"core.hooksPath is {site.folder}, {said}")
        folders = folders if everywhere else [site.default]
    for folder in dict.fromkeys(folders):
        scripts.uninstall(plan, folder)
    for manager in managers.MANAGERS:
        _take_out_of(manager, plan, site)
    if plan.changes:
        plan.drop_launcher(caller, also_for_teams=False)
    return plan


def examine(caller: Caller) -> tuple[Status | None, list[Problem]]:
    """There is no status outside a repository. The hooks are optional, so lacking them is fine."""
    try:
        plan, site = Plan(caller.places), Site.of(caller)
    except gitstate.GitStateError:
        return None, []
    folders = dict.fromkeys([site.default, site.husky or site.folder])
    files = [path for folder in folders for path in _scripts(plan, folder)]
    files += [path for one in managers.MANAGERS if (path := one.entries_in(site))]
    problems = _problems(plan, site, launcher.path(caller)) if files else ()
    return Status(bool(files), files), list(problems)


def _problems(plan: Plan, site: Site, launcher_path: Path) -> Iterator[Problem]:
    texts = (scripts.text_of(plan, path) for path in _scripts(plan, site.folder))
    named = any(scripts.through(launcher_path)(HOOKS[0]) in text for text in texts)
    try:
        _install(plan, site, launcher_path)
    except (Precondition, OSError) as error:
        yield Problem("unreadable", str(error), SETUP, OWNER)
        return
    settings = [manager.file(site) for manager in managers.MANAGERS]
    if named and not os.access(launcher_path, os.X_OK):
        message = f"the hooks run {launcher_path}, which can't be found"
        yield Problem("missing_install", message, SETUP, OWNER)
    elif old := [change.path.name for change in plan.changes if change.path in settings]:
        message = f"jouet's entries in {some(old)} run the hook manager at more git commands"
        yield Problem("outdated", f"{message}; to replace them", SETUP, OWNER)
    elif plan.changes:
        message = "the hooks are incomplete, or from another version or install of jouet"
        yield Problem("outdated", message, SETUP, OWNER)
    elif activate := _activation(site):
        yield Problem(
            "not_installed",
            "husky has not installed its hooks, so jouet's don't run",
            activate,
            OWNER,
        )


def _install(plan: Plan, site: Site, launcher_path: Path) -> None:
    if site.husky:
        scripts.install_in_husky(plan, site.husky)
        scripts.uninstall(plan, site.default)
        return
    for manager in managers.MANAGERS:
        if (path := manager.entries_in(site)) and "jouet hook git" not in plan.read(path):
            # The team chose to list jouet's repository there, so git would call jouet twice.
            if manager.runs_at(plan, site):
                return
        else:
            _take_out_of(manager, plan, site)
    shared = may_be_committed(site.folder)
    command = scripts.portable if shared else scripts.through(launcher_path)
    scripts.install(plan, site.folder, command)


def _take_out_of(manager: managers.Manager, plan: Plan, site: Site) -> None:
    if not (path := manager.entries_in(site)):
        return
    before = plan.read(path)
    manager.uninstall(plan, path)
    if plan.read(path) != before:
        hooks = manager.runs_at(plan, site)
        plan.notes.append(f"commit the change to {path.name}")
        if hooks:
            plan.notes.append(
                f"git still runs {manager.name} at {some(hooks)}; if that was only for jouet,"
                f" run `{manager.deactivate(hooks)}` and then `{SETUP}`"
            )


def _activation(site: Site) -> str | None:
    """Return the command that must still be run before git reaches our hooks."""
    return "npx husky" if site.husky and not (site.folder / "h").exists() else None


def _scripts(plan: Plan, folder: Path) -> Iterator[Path]:
    paths = (folder / f"{hook}{suffix}" for hook in HOOKS for suffix in ("", *scripts.RENAMED))
    return (path for path in paths if scripts.BLOCK.search(scripts.text_of(plan, path)))
