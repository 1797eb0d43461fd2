"""This package adds jouet to a repository's git hooks, and takes it out again.

`hooks_folder` finds where git looks for hooks, and `scripts` adds to the hooks there. With lefthook
or pre-commit, `managers` edits their settings instead.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gitstate
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.setup import launcher
from jouet.setup.git_hooks import managers, scripts
from jouet.setup.git_hooks.hooks_folder import HOOKS, OWNER, Site, may_be_committed
from jouet.setup.plan import Plan
from jouet.setup.problems import Problem

SETUP = "jouet setup --git"
STAGES_NOTE = (
    "pre-commit then runs your hooks that name no `stages` at those times too;"
    " `default_stages: [pre-commit]` keeps them to commits"
)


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
    if activate := _activation(plan, site):
        plan.notes.append(f"commit the change, and run `{activate}` for the hooks to run")
        path = managers.PRE_COMMIT.file(site)
        if activate == managers.PRE_COMMIT.activate and path:
            plan.notes += [] if "default_stages" in plan.read(path) else [STAGES_NOTE]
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
        if (path := manager.file(site)) and _mentions_us(path):
            manager.uninstall(plan, path)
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
    files += [path for one in managers.MANAGERS if (path := one.file(site)) and _mentions_us(path)]
    problems = _problems(plan, site, launcher.path(caller)) if files else ()
    return Status(bool(files), files), list(problems)


def _problems(plan: Plan, site: Site, launcher_path: Path) -> Iterator[Problem]:
    try:
        _install(plan, site, launcher_path)
    except (Precondition, OSError) as error:
        yield Problem("unreadable", str(error), SETUP, OWNER)
        return
    call = scripts.through(launcher_path)(HOOKS[0])
    named = call in scripts.text_of(plan, site.folder / HOOKS[0])
    if named and not os.access(launcher_path, os.X_OK):
        message = f"the hooks run {launcher_path}, which can't be found"
        yield Problem("missing_install", message, SETUP, OWNER)
    elif plan.changes:
        message = "the hooks are incomplete, or from another version or install of jouet"
        yield Problem("outdated", message, SETUP, OWNER)
    elif activate := _activation(plan, site):
        yield Problem("not_installed", "the hook manager doesn't run jouet yet", activate, OWNER)


def _install(plan: Plan, site: Site, launcher_path: Path) -> None:
    if site.husky:
        scripts.install_in_husky(plan, site.husky)
        scripts.uninstall(plan, site.default)
    elif found := managers.in_charge(plan, site):
        manager, path = found
        manager.install(plan, path)
        scripts.uninstall(plan, site.default)  # Or jouet would be called twice.
    else:
        shared = may_be_committed(site.folder)
        command = scripts.portable if shared else scripts.through(launcher_path)
        scripts.install(plan, site.folder, command)


def _activation(plan: Plan, site: Site) -> str | None:
    """The command that must still be run before git reaches our hooks."""
    if site.husky:
        return None if (site.folder / "h").exists() else "npx husky"
    found = managers.in_charge(plan, site)
    if found and not all(found[0].runs(plan, site, hook) for hook in HOOKS):
        return found[0].activate
    return None


def _scripts(plan: Plan, folder: Path) -> Iterator[Path]:
    paths = (folder / hook for hook in HOOKS)
    return (path for path in paths if scripts.BLOCK.search(scripts.text_of(plan, path)))


def _mentions_us(path: Path) -> bool:
    text = path.read_bytes()
    return b"jouet hook git" in text or any(f"jouet-{hook}".encode() in text for hook in HOOKS)
