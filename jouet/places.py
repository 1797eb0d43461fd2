"""Where things are: the user's folders, and the worktree around a path."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

LATEST_HANDOFF = "jouet/handoff.md"  # In a worktree's own git dir.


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


class Worktree(NamedTuple):
    """A worktree as its `.git` describes it, for callers that can't afford to ask git."""

    root: Path
    git_dir: Path
    common_dir: Path

    @classmethod
    def around(cls, path: Path) -> Worktree | None:
        for root in (path, *path.parents):
            git_dir = _follow(root / ".git", prefix=b"gitdir: ") or root / ".git"
            if os.path.exists(git_dir / "HEAD"):
                return cls(root, git_dir, _follow(git_dir / "commondir") or git_dir)
        return None


def _follow(pointer: Path, prefix: bytes = b"") -> Path | None:
    try:
        target = pointer.read_bytes().removeprefix(prefix).rstrip(b"\r\n")
        return (pointer.parent / os.fsdecode(target)).resolve()
    except (OSError, ValueError):
        return None
