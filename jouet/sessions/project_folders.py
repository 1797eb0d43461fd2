"""Tell which sessions ran in a project, in whichever worktree of its repository.

git forgets a worktree that is removed, so jouet keeps its own list of them in the git dir.
"""

from __future__ import annotations

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base.caller import Caller
from jouet.base.places import Worktree

if TYPE_CHECKING:
    from jouet.agents.transcript import Header

REMEMBERED = "jouet/worktrees"  # In the common git dir. A NUL ends each path.
COMMIT = re.compile(r"[0-9a-f]{40,64}")


def remember(worktree: Worktree, *others: str) -> None:
    """Add a linked worktree, and `others`, to the repository's list if they aren't in it."""
    own = [str(worktree.root)] if worktree.git_dir != worktree.common_dir else []
    roots = {*own, *others}
    if new := roots and roots - _remembered(worktree):
        file = worktree.common_dir / REMEMBERED
        with suppress(OSError):  # A sandbox may forbid it.
            file.parent.mkdir(exist_ok=True)
            with file.open("ab") as listed:
                listed.write(b"".join(os.fsencode(root) + b"\0" for root in new))


def _remembered(worktree: Worktree) -> set[str]:
    return set(_read(worktree.common_dir / REMEMBERED).split("\0")[:-1])


def _read(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes())
    except OSError:
        return ""


def _roots(worktree: Worktree) -> set[str]:
    """Return the top of each worktree that the repository has, or has had."""
    linked = {
        os.path.dirname(os.path.normpath(pointer.parent / target))
        for pointer in worktree.common_dir.glob("worktrees/*/gitdir")
        if (target := _read(pointer).rstrip("\r\n"))
    }
    remember(worktree, *linked)
    common = worktree.common_dir.resolve()
    main = [str(common.parent)] if common.name == ".git" else []

    def is_reused(root: str) -> bool:
        there = Worktree.around(Path(root))
        return bool(there and str(there.root) == root and there.common_dir.resolve() != common)

    every = {str(worktree.root), *main, *linked, *_remembered(worktree)}
    return {root for root in every if not is_reused(root)}


class ProjectFolders:
    """A folder, and the same folder in each other worktree of its repository."""

    def __init__(self, caller: Caller, project: Path, *, other_worktrees: bool = True) -> None:
        self._env = caller.env
        given = caller.cwd / project
        real = Path(os.path.realpath(given))
        # An agent may have recorded the folder with its links followed, or without.
        self.folders = {os.path.abspath(given), str(real)}
        self._worktree = Worktree.around(real) if other_worktrees else None
        self._roots = _roots(self._worktree) if self._worktree else set()
        self._whole = bool(self._worktree and self._worktree.root == real)
        if self._worktree:
            inside = real.relative_to(self._worktree.root)
            self.folders |= {str(root / inside) for root in map(Path, self._roots)}
        self._prefixes = tuple(os.path.join(folder, "") for folder in self.folders)
        self._removed: dict[str, bool] = {}

    def hold(self, header: Header) -> bool:
        """Whether the session ran in one of the folders, or below one."""
        if f"{header.cwd}/".startswith(self._prefixes):
            return True
        if not (self._whole and header.cwd and header.commit) or os.path.exists(header.cwd):
            return False
        # A worktree that went before jouet saw it is known by the commit that it had checked out.
        if header.cwd not in self._removed:
            self._removed[header.cwd] = self._has_commit(header.commit)
        return self._removed[header.cwd]

    def here(self, path: str, cwd: str | None) -> str:
        """Return this worktree's copy of a path that a session in `cwd` used, if it has one."""
        roots = sorted(self._roots, key=len, reverse=True)
        if cwd and not any(map(Path(cwd).is_relative_to, roots)):
            roots.append(cwd)
        root = next(filter(Path(path).is_relative_to, roots), None)
        if not (root and self._worktree):
            return path
        copy = self._worktree.root / Path(path).relative_to(root)
        return str(copy) if os.path.exists(copy) else path

    def _has_commit(self, commit: str) -> bool:
        import gitstate

        if not (self._worktree and COMMIT.fullmatch(commit)):
            return False
        with suppress(gitstate.GitStateError):
            repository = gitstate.Repository.find(self._worktree.root, self._env).offline()
            return repository.attempt("cat-file", "-e", commit).returncode == 0
        return False
