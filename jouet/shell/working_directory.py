"""Work out which folder a command runs in, without running anything."""

from __future__ import annotations

import glob
import os
import re
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.places import GIT_PLACES
from jouet.shell.model import Command

EXPANDING = frozenset("$`{")
OPTIONS = {"--git-dir": "GIT_DIR", "--work-tree": "GIT_WORK_TREE"}
MAX_WORDS = 200
MAX_SUSPECTS = 8
"""Each worktree costs several git processes, while the agent waits."""


def is_expansion(word: str) -> bool:
    """Whether the shell would replace `word` with something that we can't know."""
    return word.startswith("~") or not EXPANDING.isdisjoint(word)


def follow(folder: Path | None, step: str, caller: Caller) -> Path | None:
    """Where `cd step` leads from `folder`. None stands for a place that we can't know."""
    first, slash, rest = step.partition("/")
    if first in ("~", "$HOME", "${HOME}"):
        step = f"{caller.places.home}{slash}{rest}"
    elif first in ("$PWD", "${PWD}"):
        step = f".{slash}{rest}"
    if is_expansion(step) or not (folder or os.path.isabs(step)):
        return None
    return Path(os.path.realpath(os.path.join(folder or "", step)))


def is_missing(command: Command, caller: Caller) -> bool:
    """Whether the `cd`s before `command` lead to no folder."""
    folder = command.directory and follow(caller.cwd, command.directory, caller)
    return bool(folder and not os.path.isdir(folder))


def folder_of(command: Command | None, caller: Caller) -> Path | None:
    if command is None:
        return caller.cwd
    folder = None if command.directory is None else follow(caller.cwd, command.directory, caller)
    if folder and not os.path.isdir(folder):
        # A shell whose `cd` fails stays where it was.
        folder = caller.cwd
    if command.program == "git":
        for name, value in command.options:
            if name == "-C" and value:
                folder = follow(folder, value, caller)
    return folder


def git_caller(command: Command | None, caller: Caller, folder: Path) -> Caller | None:
    """The caller as `command` makes it look to git, in `folder`. None if we can't know."""
    named = {name: caller.env.get(name) for name in GIT_PLACES}
    if command:
        named |= {name: value for name, value in command.assignments.items() if name in named}
        named |= {OPTIONS[name]: value for name, value in command.options if name in OPTIONS}
    env = {name: value for name, value in caller.env.items() if name not in named}
    for name, value in named.items():
        if value:
            if (place := follow(folder, value, caller)) is None:
                return None
            env[name] = str(place)
    return Caller(folder, env, caller.pid, caller.clock)


def linked_worktrees(common_dir: Path) -> list[Path]:
    """The repository's worktrees that still exist, other than its main one."""
    roots = []
    for pointer in common_dir.glob("worktrees/*/gitdir"):
        with suppress(OSError):
            dot_git = pointer.parent / os.fsdecode(pointer.read_bytes().rstrip(b"\r\n"))
            roots.append(dot_git.resolve(strict=True).parent)
    return roots


def suspects(caller: Caller, text: str = "") -> list[Path]:
    """Where a folder that we can't know may be.

    That is here, a worktree that some word of the line names, or another of this repository's.
    """
    words = dict.fromkeys(re.findall(r"[^\s;&|()<>='\"]+", text)[:MAX_WORDS])
    patterns = filter(None, (follow(caller.cwd, word, caller) for word in words))
    roots = [Path(found).parent for path in patterns for found in glob.iglob(f"{path}/.git")]
    if here := caller.worktree:
        main = [here.common_dir.parent] if here.common_dir.name == ".git" else []
        linked = linked_worktrees(here.common_dir)
        linked.sort(key=lambda root: -(root / ".git").stat().st_mtime)
        roots = [here.root, *roots, *main, *linked]
    return list(dict.fromkeys(root.resolve() for root in roots))[:MAX_SUSPECTS]
