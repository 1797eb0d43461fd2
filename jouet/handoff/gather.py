"""Gather a worktree's git state, checks, jobs and daemons, without touching its index."""

from __future__ import annotations

import hashlib
import json
import os
import stat
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

import gitstate
from gitstate import Change, Repository, Status
from jouet.base.places import Worktree
from jouet.base.subprocesses import NoAnswer
from jouet.base.text import code, literal, shorten, unicode
from jouet.checks import fingerprint, receipts
from jouet.checks.receipts import Check
from jouet.handoff.record import (
    DaemonNow,
    Facts,
    Handoff,
    Head,
    JobNow,
    LastCheck,
    Uncommitted,
    Upstream,
)
from jouet.jobs import store as jobs
from jouet.jobs.daemons import UP, Daemon, configured, of_worktree
from jouet.store.checkout import Checkout

WORTH_RECORDING = (*UP, "stopping", "failed", "errored")


def against_the_tree(
    checks: Sequence[Check],
    checkout: Checkout,
    status: gitstate.Status,
    own_file: str | None,
    index: bytes | None = None,
) -> tuple[LastCheck, ...]:
    """Each check, with whether it still describes this tree, the handoff's own file aside."""
    now = with_file = None
    if any(check.fingerprint for check in checks):
        tree = fingerprint.Tree(checkout.repository, status, index)
        with_file = tree.digest()
        now = tree.digest([own_file]) if own_file else with_file

    def judged(check: Check) -> LastCheck:
        fields = {name: getattr(check, name) for name in Check.__struct_fields__}
        if check.fingerprint is None:
            return LastCheck(**fields, tree="unknown")
        if check.fingerprint not in (now, with_file):
            return LastCheck(**fields, tree="changed")
        return replace(LastCheck(**fields, tree="same"), fingerprint=now)

    return tuple(map(judged, checks))


def checks_now(checkout: Checkout, then: Handoff) -> list[Check]:
    """The last of each kind. A run that the handoff missed may say the opposite of one it has."""
    runs = sorted([*receipts.latest(checkout, None), *then.checks], key=lambda run: run.at)
    last: dict[str, Check] = {run.kind: run for run in runs}
    return [last[kind] for kind in ("test", "lint", "build") if kind in last]


def jobs_since(checkout: Checkout, then: Handoff) -> Iterator[str]:
    for job in jobs.of_worktree(checkout):
        if job.started_at > then.written_at:
            command = code(shorten(job.command, 80))
            yield f"Job {literal(job.label)} began after the handoff ({job.summary}): {command}"


def daemons(checkout: Checkout) -> list[Daemon]:
    """Raises `NoAnswer`, also when the worktree uses pitchfork and it isn't installed."""
    found = of_worktree(checkout)
    if found is None and configured(checkout):
        raise NoAnswer("pitchfork is not on PATH")
    return found or []


def jobs_now(checkout: Checkout, then: Handoff) -> tuple[JobNow, ...]:
    known = {job.id: job for job in jobs.of_repository(checkout)} if then.jobs else {}
    absent = "elsewhere" if then.from_elsewhere else "gone"
    return tuple(
        JobNow(job.id, job.state, *((now.state, now.exit_code) if now else (absent, None)))
        for job in then.jobs
        for now in [known.get(job.id)]
    )


def daemons_now(checkout: Checkout, then: Handoff) -> tuple[DaemonNow, ...]:
    if not then.daemons:
        return ()
    try:
        if then.from_elsewhere:
            raise NoAnswer("the daemons are on another machine")
        known = {daemon.id: daemon for daemon in _daemons_of(checkout, then)}
    except NoAnswer as error:
        return tuple(
            DaemonNow(d.id, d.status, "unknown", error=error.message) for d in then.daemons
        )
    return tuple(
        DaemonNow(daemon.id, daemon.status, now.status, now.pid, now.error)
        for daemon in then.daemons
        for now in [known.get(daemon.id, Daemon(daemon.id, "gone"))]
    )


def _daemons_of(checkout: Checkout, then: Handoff) -> Iterable[Daemon]:
    """pitchfork names daemons after their worktree, so it is asked in the one that wrote."""
    caller, there = checkout.caller, Worktree.around(Path(then.worktree))
    if not there or there.common_dir != checkout.repository.common_dir:
        raise NoAnswer("the worktree that started them is gone")
    if there.root != checkout.root:
        checkout = Checkout.of(caller.at(there.root))
    if not configured(checkout):
        # Switching to a branch without the file stops no daemon.
        raise NoAnswer("the worktree has no pitchfork.toml now")
    return daemons(checkout)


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
