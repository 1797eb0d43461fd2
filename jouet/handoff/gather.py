"""Asking git about a worktree, without touching its index."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from pathlib import Path

import msgspec

import gitstate
from gitstate import Change, Repository, Status
from jouet.handoff.record import Facts, Head, Uncommitted, Upstream
from jouet.text import unicode

# A larger file is told from its last version by size and time, not by content.
MAX_HASHED_BYTES = 32 << 20

# What git leaves in the git dir during each operation. A rebase may stop in a merge or a
# cherry-pick of its own, and any of them can run inside a bisect, so the order matters.
OPERATIONS = {
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "rebase-merge": "rebase",
    "MERGE_HEAD": "merge",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "BISECT_LOG": "bisect",
}
REFS_UNDER_REFTABLE = ("CHERRY_PICK_HEAD", "REVERT_HEAD")
LEFT_BRANCH = ("rebase-merge/head-name", "rebase-apply/head-name", "BISECT_START")


def path_in(repository: Repository, file: Path | None) -> str | None:
    return os.path.relpath(file.resolve(), repository.root) if file else None


def facts(repository: Repository, status: Status, leaving_out: str | None = None) -> Facts:
    """`leaving_out` is a handoff's own file, which would otherwise be its first drift."""
    changes = (change for change in status.changes if change.path != leaving_out)
    return Facts(
        worktree=unicode(repository.root),
        branch=status.branch and unicode(status.branch),
        upstream=_upstream(repository, status),
        head=_head(repository, status.head) if status.head else None,
        operation=_operation(repository),
        returns_to=None if status.branch else _returns_to(repository),
        uncommitted=tuple(_uncommitted(repository, change) for change in changes),
        untracked=tuple(unicode(path) for path in status.untracked if path != leaving_out),
    )


def _head(repository: Repository, commit: str) -> Head:
    subject = repository.git(
        "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", commit, "--"
    )
    return Head(commit, subject.decode(errors="replace").strip())


def _upstream(repository: Repository, status: Status) -> Upstream | None:
    if status.upstream is None:
        return None
    commit = repository.resolve("@{upstream}")
    return Upstream(unicode(status.upstream), commit, *status.ahead_behind or ())


def _operation(repository: Repository) -> str | None:
    reftable = (repository.common_dir / "reftable").exists()
    for marker, operation in OPERATIONS.items():
        if (repository.git_dir / marker).exists():
            return operation
        if reftable and marker in REFS_UNDER_REFTABLE and repository.resolve(marker):
            return operation
    # Between two commits of a sequence, only its list of what is left says that one is going on.
    if (todo := repository.git_dir / "sequencer/todo").exists():
        return "revert" if todo.read_bytes().startswith(b"revert") else "cherry-pick"
    return None


def _returns_to(repository: Repository) -> str | None:
    for marker in LEFT_BRANCH:
        if (file := repository.git_dir / marker).exists():
            name = os.fsdecode(file.read_bytes()).strip().removeprefix("refs/heads/")
            if repository.resolve(f"refs/heads/{name}"):
                return unicode(name)
    return None


def _uncommitted(repository: Repository, change: Change) -> Uncommitted:
    staged, unstaged = change.code[0], change.code[1]
    return Uncommitted(
        unicode(change.path),
        change.code,
        renamed_from=change.renamed_from and unicode(change.renamed_from),
        staged=None if staged == " " else _digest(change.index, change.stages),
        unstaged=None if unstaged == " " else _working_digest(repository, change),
    )


def _working_digest(repository: Repository, change: Change) -> str | None:
    path = repository.root / change.path
    try:
        info = path.lstat()
        if stat.S_ISLNK(info.st_mode):
            return _digest(os.readlink(path))
        if change.submodule is not None and (path / ".git").exists():
            inner = Repository.find(path, repository.env)
            status = gitstate.read_status(inner)
            changes = [_uncommitted(inner, change) for change in status.changes]
            return _digest(status.head, changes, status.untracked)
        if not stat.S_ISREG(info.st_mode):
            return None
        if info.st_size > MAX_HASHED_BYTES:
            return _digest(info.st_size, info.st_mtime_ns)
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()
        return _digest(content, bool(info.st_mode & stat.S_IXUSR))
    except OSError:
        return None


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(msgspec.to_builtins(parts)).encode()).hexdigest()[:12]
