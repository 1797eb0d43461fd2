"""The files and mise tasks that a repository once had, and no longer has."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import PurePosixPath

from jouet.checkout import Checkout
from jouet.wind.tasks import mise

TASK_FOLDERS = ("mise-tasks", ".mise-tasks", "mise/tasks", ".mise/tasks", ".config/mise/tasks")
COMMITS_TRIED = 5
PATHS_AT_ONCE = 200


def files(checkout: Checkout, names: Collection[str]) -> set[str]:
    """A file that is now ignored may be built when it is needed, so it doesn't count."""
    absent = sorted(name for name in names if not os.path.lexists(checkout.root / name))
    lost = {
        str(path)
        for start in range(0, len(absent), PATHS_AT_ONCE)
        for file in _deleted(checkout, absent[start : start + PATHS_AT_ONCE])
        for path in (file, *file.parents)
    }.intersection(absent)
    return {
        name
        for name in lost
        if not _git(checkout, "ls-files", "--", name, f"*/{name}")
        and not _git(checkout, "check-ignore", "--", name, f"{name}/")
    }


def tasks(checkout: Checkout, names: Collection[str]) -> set[str]:
    if not names:
        return set()
    known = {name for task in mise.known_tasks(checkout) for name in (task.name, *task.aliases)}
    return {name for name in set(names) - known if _task_is_lost(checkout, name)}


def _task_is_lost(checkout: Checkout, name: str) -> bool:
    scripts = [f"{folder}/{name.replace(':', '/')}" for folder in TASK_FOLDERS]
    if any(os.path.lexists(checkout.root / script) for script in scripts):
        return False
    return name in _former_tasks(checkout, name) or bool(files(checkout, scripts))


def _former_tasks(checkout: Checkout, name: str) -> Iterator[str]:
    """The tasks just before each of the last commits that changed a line with `name` in it."""
    for file in mise.FILES["shared"]:
        log = ("log", f"-{COMMITS_TRIED}", "--format=%H", "--no-textconv", f"-G{name}")
        for commit in _git(checkout, *log, "--", file).split():
            with suppress(tomllib.TOMLDecodeError):
                before = tomllib.loads(_git(checkout, "cat-file", "blob", f"{commit}^:{file}"))
                if isinstance(table := before.get("tasks"), dict):
                    yield from table


def _deleted(checkout: Checkout, paths: list[str]) -> Iterator[PurePosixPath]:
    log = ("log", "--diff-filter=D", "--no-renames", "--name-only", "-z")
    listed = _git(checkout, *log, "--format=", "--", *paths)
    return map(PurePosixPath, filter(None, listed.split("\0")))


def _git(checkout: Checkout, *args: str) -> str:
    done = checkout.repository.offline().attempt(*args)
    return done.stdout.decode("utf-8-sig", errors="replace")
