"""Read what `git status` says of a worktree, and which of its commits are unpushed."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import NamedTuple

from gitstate.repository import Repository


class Version(NamedTuple):
    """A path's mode and object id, in a commit or in the index."""

    mode: int
    id: str

    @classmethod
    def of(cls, mode: str, id: str) -> Version | None:
        """From git's output, in which a mode of zero stands for absence."""
        return cls(int(mode, 8), id) if int(mode, 8) else None


@dataclass(frozen=True, slots=True)
class Change:
    """A tracked path that differs from HEAD. Its bytes are `os.fsencode(path)`."""

    path: str
    code: str
    """The two characters of `git status --short`."""
    head: Version | None = None
    index: Version | None = None
    renamed_from: str | None = None
    stages: tuple[Version | None, ...] = ()
    """For a conflict, in place of `head` and `index`: the base, ours and theirs."""
    submodule: str | None = None
    """For a submodule, git's flags: C for a new commit, M for changes, U for untracked files."""


@dataclass(frozen=True, slots=True)
class Status:
    head: str | None
    branch: str | None
    upstream: str | None
    ahead_behind: tuple[int, int] | None
    """None without an upstream, or when it is gone."""
    changes: list[Change]
    untracked: list[str]
    """Every file. A repository nested in this one is listed as a folder, with a final slash."""
    ignored: tuple[str, ...] = ()
    """Only on request: what an ignore rule names. A folder has a final slash."""


def read_status(
    repository: Repository,
    *,
    renames: bool = True,
    every_submodule: bool = False,
    ignored: bool = False,
) -> Status:
    """Ask git once, without taking the index's lock.

    `renames=False` lists both paths apart. `every_submodule` overrides settings that hide some.
    """
    output = repository.git(
        *("-C", str(repository.root), "status", "--porcelain=v2", "-z", "--branch"),
        *("--ahead-behind", "--untracked-files=all", *(() if renames else ("--no-renames",))),
        *(("--ignore-submodules=none",) if every_submodule else ()),
        *(("--ignored=matching",) if ignored else ()),
    )
    headers: dict[str, str] = {}
    changes, untracked, matched = [], [], []
    entries = iter(os.fsdecode(output).split("\0")[:-1])
    for entry in entries:
        kind, rest = entry[0], entry[2:]
        if kind == "#":
            name, _, value = rest.partition(" ")
            headers[name] = value
        elif kind == "?":
            untracked.append(rest)
        elif kind == "!":
            matched.append(rest)
        elif kind == "u":
            changes.append(_conflict(rest))
        else:
            changes.append(_change(rest, next(entries) if kind == "2" else None))
    ahead, _, behind = headers.get("branch.ab", "").partition(" -")
    head, branch = headers["branch.oid"], headers.get("branch.head")
    return Status(
        head=None if head == "(initial)" else head,
        branch=None if branch == "(detached)" else branch,
        upstream=headers.get("branch.upstream"),
        ahead_behind=(int(ahead), int(behind)) if ahead else None,
        changes=changes,
        untracked=untracked,
        ignored=tuple(matched),
    )


def unpushed(repository: Repository, head: str | None) -> tuple[list[str], list[str]]:
    """Return the commits of `head` that no remote has, and the pushed ones that they follow.

    Without any remote-tracking branch there is no telling, and both lists are empty.
    """
    if not (head and has_remote_branch(repository)):
        return [], []
    listed = repository.git("rev-list", "--boundary", head, "--not", "--remotes", "--")
    rows = listed.decode().split()
    return [row for row in rows if row[0] != "-"], [row[1:] for row in rows if row[0] == "-"]


def has_remote_branch(repository: Repository) -> bool:
    return bool(repository.git("for-each-ref", "--count=1", "refs/remotes"))


def _change(entry: str, renamed_from: str | None) -> Change:
    code, submodule, head_mode, index_mode, _, head, index, path = entry.split(" ", 7)
    if renamed_from is not None:
        _similarity, path = path.split(" ", 1)
    return Change(
        path,
        code.replace(".", " "),
        head=Version.of(head_mode, head),
        index=Version.of(index_mode, index),
        renamed_from=renamed_from,
        submodule=_flags(submodule),
    )


def _conflict(entry: str) -> Change:
    code, submodule, *fields, path = entry.split(" ", 9)
    stages = tuple(map(Version.of, fields[:3], fields[4:]))
    return Change(path, code, stages=stages, submodule=_flags(submodule))


def _flags(submodule: str) -> str | None:
    return submodule[1:].replace(".", "") if submodule[0] == "S" else None
