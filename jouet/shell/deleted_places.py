"""Tell what kind of place a command deletes: the worktree, a temp folder, the home folder…"""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple, get_args

from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.shell import effects, paths
from jouet.shell.effects import Deletion
from jouet.shell.model import Command

Place = Literal["system", "git-dir", "outside", "unknown", "worktree", "temp"]
PLACES: tuple[Place, ...] = get_args(Place)

# These names mean nothing but generated files, unlike `build` or `out`.
GENERATED = frozenset(
    {
        *("__pycache__", "node_modules", ".venv", "venv", ".tox", ".nox", ".gradle", ".next"),
        *(".nuxt", ".turbo", ".cache", ".pytest_cache", ".mypy_cache", ".ruff_cache", ".DS_Store"),
        *(".hypothesis", "htmlcov", ".parcel-cache", ".svelte-kit", ".terraform", "Pods"),
    }
)
BUILD_OUTPUT = GENERATED | {"build", "dist", "target", "out", "coverage", "obj", "vendor", "tmp"}
BUILT_FILES = (".pyc", ".o", ".class", ".log", ".egg-info", ".tsbuildinfo")
SYSTEM = frozenset(
    {
        *("/bin", "/boot", "/dev", "/etc", "/home", "/lib", "/lib64", "/opt", "/root", "/sbin"),
        *("/srv", "/usr", "/usr/bin", "/usr/lib", "/var", "/var/lib", "/mnt", "/media", "/private"),
        *("/Applications", "/Library", "/System", "/Users", "/Volumes", "/private/etc"),
    }
)
TEMP = ("/tmp", "/var/tmp", "/private/tmp", "/var/folders", "/private/var/folders", "/dev/shm")
CACHES = (
    *(".cache", "Library/Caches", "Library/Developer/Xcode/DerivedData", ".npm", ".pnpm-store"),
    *(".yarn/cache", ".bun/install/cache", ".gradle/caches", ".m2/repository", ".nuget/packages"),
    *(".cargo/registry", "go/pkg/mod", "/var/cache", "/var/lib/apt/lists"),
)
EVERYTHING_IN = ("*", "**", ".*", "*.*", ".[!.]*", ".[^.]*", ".??*")
LEFTOVERS = (".lock", ".pid", ".sock")
MOST_MATCHES = 2000


class Target(NamedTuple):
    place: Place
    path: str
    """Absolute, with links followed. For an unknown place, the word as it was written."""
    only: tuple[str, ...] = ()


def is_build_output(path: str) -> bool:
    """`path` is relative to the project."""
    return path.endswith(BUILT_FILES) or not BUILD_OUTPUT.isdisjoint(path.split("/"))


def project_of(caller: Caller) -> Path | None:
    """Return the worktree or, outside git, the folder that the agent works in."""
    if caller.worktree:
        return caller.worktree.root
    folder = str(caller.cwd)
    return None if _is_system(folder, caller) or folder in TEMP else caller.cwd


def targets(command: Command, line: Sequence[Command], caller: Caller) -> Iterator[Target]:
    for deletion in effects.deletions(command, line):
        host, colon, remote = deletion.word.partition(":")
        if command.program == "rsync" and colon and "/" not in host:
            yield Target("outside", f"{host}:{remote}")
            continue
        for path in paths.resolve(deletion.word, command, caller):
            if path is None:
                yield from _unknown(deletion, command, caller)
            elif command.elsewhere:
                yield from _elsewhere(path, deletion, command, caller)
            else:
                yield from _here(path, deletion, caller)
        if command.steps and not command.elsewhere and not _arrives(command, caller):
            # If a `cd` fails, the line may go on where it was, so that work is saved too.
            stayed = targets(command._replace(steps=()), line, caller)
            yield from (target for target in stayed if target.place == "worktree")


def _arrives(command: Command, caller: Caller) -> bool:
    return all(folder and os.path.isdir(folder) for folder in paths.folders(command, caller))


def _unknown(deletion: Deletion, command: Command, caller: Caller) -> Iterator[Target]:
    name = os.path.basename(deletion.word.rstrip("/"))
    if deletion.only and _only_generated(deletion.only):
        return
    if (deletion.recursive and name not in GENERATED) or name in EVERYTHING_IN:
        yield Target("unknown", deletion.word)
    elif (project := project_of(caller)) and not command.elsewhere and name not in GENERATED:
        yield Target("worktree", str(project), ("*",))


def _elsewhere(path: str, deletion: Deletion, command: Command, caller: Caller) -> Iterator[Target]:
    """Nothing is known of another machine's disk, so only the words count."""
    is_relative = path.startswith(f"{caller.cwd}/")
    path = os.path.normpath(path)
    whole = path.removesuffix("/*") or "/"
    if not deletion.only and deletion.recursive and _is_system(whole, caller):
        yield Target("system", path)
    elif (deletion.recursive or whole != path) and not _only_generated(deletion.only):
        named = deletion.word if is_relative else path
        is_temp = not is_relative and any(path.startswith(f"{top}/") for top in TEMP)
        if not (is_temp or is_build_output(named) or "cache" in named):
            yield Target("outside", named)


def _here(path: str, deletion: Deletion, caller: Caller) -> Iterator[Target]:
    folder, name = os.path.split(path.rstrip("/") or "/")
    if name in EVERYTHING_IN:
        whole = os.path.realpath(folder)
        place = _place(whole, deletion._replace(recursive=True), caller, only_inside=True)
        if place in ("system", "outside"):
            yield Target(place, os.path.join(whole, name))
            return
    is_glob = glob.has_magic(path) and not os.path.lexists(path)
    matches = list(islice(glob.iglob(path), MOST_MATCHES + 1)) if is_glob else []
    if len(matches) > MOST_MATCHES:
        matches, deletion = [folder], deletion._replace(only=(name,))
    for each in map(paths.followed, matches or [path]):
        yield Target(_place(each, deletion, caller), each, deletion.only)


def _place(path: str, deletion: Deletion, caller: Caller, *, only_inside: bool = False) -> Place:
    recursive, project = deletion.recursive, project_of(caller)
    if deletion.only and _only_generated(deletion.only):
        return "temp"
    if recursive and _is_system(path, caller):
        return "outside" if deletion.only else "system"
    if ".git" in (*path.split("/"), *deletion.only) and not _is_temp(path, caller, project):
        # Its hooks have a rule of their own, and a stale lock is there to be deleted.
        return "temp" if path.endswith(LEFTOVERS) or "/.git/hooks/" in path else "git-dir"
    if project and _is_within(path, os.path.realpath(project)):
        is_all = path == os.path.realpath(project) and recursive and not only_inside
        return "git-dir" if is_all and not deletion.only and caller.worktree else "worktree"
    is_temp_root = path in _temp_roots(caller)
    if _is_temp(path, caller, project) or (is_temp_root and deletion.only not in ((), ("*",))):
        return "temp"
    owners = (os.path.realpath(caller.places.home), *SYSTEM - {"/Users", "/home", "/var"})
    may_matter = os.path.lexists(path) or any(_is_within(path, owner) for owner in owners)
    return "outside" if recursive or (may_matter and not path.endswith(LEFTOVERS)) else "temp"


def _only_generated(globs: tuple[str, ...]) -> bool:
    return bool(globs) and all(name in GENERATED or name == "*.pyc" for name in globs)


def _is_system(path: str, caller: Caller) -> bool:
    home = str(caller.places.home)
    above_home = _is_within(os.path.realpath(home), path) or _is_within(home, path)
    return above_home or path in SYSTEM or os.path.dirname(path) in ("/home", "/Users")


def _is_temp(path: str, caller: Caller, project: Path | None) -> bool:
    """The home folder and other repositories are never temp, wherever they are."""
    home = os.path.realpath(caller.places.home)
    caches = (caller.places.cache.parent, *CACHES)
    if project and _is_within(path, os.path.realpath(project)):
        return False
    if any(_is_within(path, os.path.join(home, cache)) for cache in caches):
        return True
    if _is_within(path, home) or (project and _is_within(str(project), path)):
        return False
    if not any(path.startswith(f"{top}/") for top in _temp_roots(caller)):
        return False
    inner = glob.iglob(f"{glob.escape(path)}/*/.git")
    return not (Worktree.around(Path(path)) or next(inner, None))


def _temp_roots(caller: Caller) -> list[str]:
    return [*TEMP, *(os.path.realpath(top) for top in [caller.env.get("TMPDIR")] if top)]


def _is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")
