"""This package carries a person's rules, and a repository's state, through any git remote."""

from __future__ import annotations

from pathlib import Path

from jouet.base.caller import Caller

OPT_IN = "jouet/sync.json"


def opted_in_dir(caller: Caller) -> Path | None:
    """The common git dir, if its repository has opted in. A hook can afford to ask this."""
    worktree = caller.worktree
    return worktree.common_dir if worktree and (worktree.common_dir / OPT_IN).exists() else None
