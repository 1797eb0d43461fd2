"""Notice that a collection exists or has changed, without the cost of running git."""

from __future__ import annotations

import os
from contextlib import suppress
from mmap import ACCESS_READ, mmap

from jouet.base.places import PRIVATE_STORE, Worktree

NAMESPACE = "refs/jouet"


def mark(worktree: Worktree, collection: str) -> bytes:
    """Differs whenever the ref does, and is empty if there is surely no such collection."""
    ref = f"{NAMESPACE}/{collection}"
    for name in (ref, "reftable/tables.list"):
        with suppress(FileNotFoundError, NotADirectoryError):
            return (worktree.common_dir / name).read_bytes().strip()
    if packed := _packed(worktree, f" {ref}\n"):
        return packed
    # A git command has deleted it, and whoever opens the repository next brings it back.
    spare = worktree.common_dir / PRIVATE_STORE / ref.replace("refs/", "refs/spare/", 1)
    return b"lost" if os.path.exists(spare) else b""


def may_hold_snapshots(worktree: Worktree) -> bool:
    """Tell whether the project's refs may have snapshots, which belong in the private store."""
    git_dir, folder = worktree.common_dir, f"{NAMESPACE}/snapshots"
    if (git_dir / "reftable").exists():
        return not (git_dir / PRIVATE_STORE).exists()
    return any((git_dir / folder).glob("*")) or bool(_packed(worktree, f" {folder}/"))


def _packed(worktree: Worktree, name: str) -> bytes:
    """Return the id that stands before `name` in git's file of packed refs, if any does."""
    with (
        suppress(FileNotFoundError, ValueError),  # An empty file can't be mapped.
        (worktree.common_dir / "packed-refs").open("rb") as file,
        mmap(file.fileno(), 0, access=ACCESS_READ) as packed,
    ):
        if (end := packed.find(name.encode())) >= 0:
            return packed[packed.rfind(b"\n", 0, end) + 1 : end]
    return b""
