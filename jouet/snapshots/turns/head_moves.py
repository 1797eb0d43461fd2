"""Read from HEAD's reflog what a turn did to it: commits of its own, or a switch or a pull."""

from __future__ import annotations

import os
from collections.abc import Iterator
from itertools import takewhile
from typing import NamedTuple

from gitstate import Repository
from gitstate.snapshots.capture import differences

OPERATIONS = {
    "rebase-merge": "rebase",
    "rebase-apply": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
}
OWN_WORK = ("commit:", "commit (initial)", "commit (amend)", "revert", "cherry-pick", "reset")
MOST_MOVES = 500


class Moves(NamedTuple):
    committed: set[str]
    """The paths that the turn's own commits and resets changed."""
    brought: set[str]
    """The paths that changed because other commits came in."""
    through: str | None = None
    """The git command that brought them, such as `pull`."""


def operation(repository: Repository) -> str | None:
    """Name the merge, rebase or the like that is in progress."""
    for mark, name in OPERATIONS.items():
        is_ref = mark.endswith("_HEAD") and (repository.common_dir / "reftable").is_dir()
        if (repository.git_dir / mark).exists() or (is_ref and repository.resolve(mark)):
            return name
    return None


def reflog_top(repository: Repository) -> str | None:
    return next(iter(_reflog(repository, 1)), None)


def since(repository: Repository, top: str | None, old: str | None, new: str | None) -> Moves:
    """`top` is what `reflog_top` gave while HEAD was `old`."""
    moves = Moves(set(), set())
    if old == new or new is None:
        return moves
    at = old
    for entry in reversed(list(takewhile(lambda e: e != top, _reflog(repository, MOST_MOVES)))):
        commit, _, subject = entry.split(" ", 2)
        if subject.startswith(OWN_WORK):
            moves.committed.update(_changed(repository, at, commit))
        elif commit != at:
            moves.brought.update(_changed(repository, at, commit))
            moves = moves._replace(through=subject.replace(":", " ").partition(" ")[0] or "?")
        at = commit
    if at != new:
        moves.brought.update(_changed(repository, at, new))
        return moves._replace(through="?")
    return moves


def _reflog(repository: Repository, most: int) -> list[str]:
    options = ("--walk-reflogs", f"--max-count={most}", "--date=unix", "--format=%H %gd %gs")
    return os.fsdecode(repository.attempt("log", *options, "HEAD", "--").stdout).split("\n")[:-1]


def _changed(repository: Repository, old: str | None, new: str) -> Iterator[str]:
    empty = old or repository.git("hash-object", "-t", "tree", "--stdin").decode().strip()
    return iter(differences(repository, empty, new))
