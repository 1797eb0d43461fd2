"""Find the user's folders, and the git worktree around a path."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import NamedTuple

NEEDS_PACKING = "jouet/needs-packing"  # A file that asks for the private store to be packed.
LATEST_HANDOFF = "jouet/handoff.md"  # In a worktree's own git dir.
PRIVATE_STORE = "jouet/store.git"  # In the common git dir.
GIT_PLACES = ("GIT_DIR", "GIT_WORK_TREE")
CORE_WORKTREE = rb'(?im)^[ \t]*\[core\][^[]*?^[ \t]*worktree *= *"?([^\r\n"]*)'


class Places(NamedTuple):
    """The home folder, and jouet's own folder in each XDG base directory."""

    home: Path
    config: Path
    data: Path
    state: Path
    cache: Path

    @classmethod
    def of(cls, env: Mapping[str, str]) -> Places:
        home = Path(env.get("HOME") or Path.home())

        def folder(kind: str, default: str) -> Path:
            # The XDG specification says to ignore a relative path.
            base = env.get(f"XDG_{kind}_HOME", "")
            return (Path(base) if os.path.isabs(base) else home / default) / "jouet"

        return cls(
            home,
            folder("CONFIG", ".config"),
            folder("DATA", ".local/share"),
            folder("STATE", ".local/state"),
            folder("CACHE", ".cache"),
        )

    def keep_private(self) -> None:
        """Close the folders that hold what sessions said to other users. None is created.

        One that is a symlink is the user's to manage, and is left as it is.
        """
        for folder in (self.data, self.state, self.cache):
            with suppress(OSError):  # It may be missing, read-only or someone else's.
                if (mode := folder.stat().st_mode) & 0o077 and not folder.is_symlink():
                    folder.chmod(mode & 0o7700)


class Worktree(NamedTuple):
    """A worktree as its `.git` describes it, for callers that can't afford to ask git."""

    root: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def around(cls, path: Path) -> Worktree | None:
        for root in chain([path], path.parents):
            if not os.path.lexists(f"{root}/.git"):
                continue
            git_dir = _follow(root / ".git", prefix=b"gitdir: ") or root / ".git"
            if os.path.exists(git_dir / "HEAD"):
                return cls._of(git_dir, root)
        return None

    @classmethod
    def seen_from(cls, path: Path, env: Mapping[str, str]) -> Worktree | None:
        """The one that git would use in `path`, given `GIT_DIR` and `GIT_WORK_TREE`."""
        if named := env.get("GIT_DIR"):
            git_dir = _follow(path / named, prefix=b"gitdir: ") or (path / named).resolve()
            found = cls._of(git_dir, path) if os.path.exists(git_dir / "HEAD") else None
        else:
            found = cls.around(path)
        if found and (root := env.get("GIT_WORK_TREE")):
            return found._replace(root=(path / root).resolve())
        return found

    @classmethod
    def _of(cls, git_dir: Path, root: Path) -> Worktree:
        common_dir = _follow(git_dir / "commondir")
        try:
            config = b"" if common_dir else (git_dir / "config").read_bytes()
        except OSError:
            config = b""
        if setting := b"worktree" in config.lower() and re.search(CORE_WORKTREE, config):
            elsewhere = (git_dir / os.fsdecode(setting[1].strip())).resolve()
            root = root if elsewhere == root.resolve() else elsewhere
        return cls(root, git_dir, common_dir or git_dir)


def _follow(pointer: Path, prefix: bytes = b"") -> Path | None:
    try:
        target = pointer.read_bytes().removeprefix(prefix).rstrip(b"\r\n")
        return (pointer.parent / os.fsdecode(target)).resolve()
    except (OSError, ValueError):
        return None
