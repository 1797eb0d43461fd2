"""Read refs, and move them by compare-and-swap under a lock.

`docs/gitstate.md` explains the locks.
"""

from __future__ import annotations

import errno
import fcntl
import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import NamedTuple

from gitstate.disk import sync_folders
from gitstate.errors import Damaged, GitFailed, Locked, ReadOnly
from gitstate.repository import Repository, complaint

WRITERS_LOCK = "gitstate.flock"
PATIENCE_SECONDS = 30.0  # For any one writer to finish.
STALE_SECONDS = 2.0  # git holds a ref's lock for milliseconds.
BLOCKED_SECONDS = 2 * STALE_SECONDS  # For one of git's locks to go.
POLL_SECONDS = 0.002

OWN_REF = re.compile(r"refs/(?!(?:heads|tags|remotes|notes|replace|bisect|worktree)/)[\w-]+/.+")
PLAIN_NAME = re.compile(r"(?!.*(?:\.\.|\.lock(?:/|$)|\.$))\w[\w.-]*(?:/\w[\w.-]*)*", re.ASCII)
# State is no business of the project's hooks, and a reflog would keep erased records alive.
QUIETLY = (
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "core.logAllRefUpdates=false"),
    *("-c", "core.fsync=objects,pack-metadata,reference"),
)


def own(ref: str) -> str:
    """Return `ref` if it is well formed and outside the namespaces that git itself uses."""
    if not (OWN_REF.fullmatch(ref) and PLAIN_NAME.fullmatch(ref)):
        raise ValueError(f"{ref!r} is not a ref such as refs/<application>/<name>")
    return ref


def read(repository: Repository, ref: str) -> str | None:
    """The object that `ref` names, or None if there is no such ref."""
    done = repository.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", ref)
    if b"broken ref" in done.stderr:
        raise Damaged(f"{ref} is broken")
    if done.returncode > 1:
        raise GitFailed(complaint(done))
    return done.stdout.decode().strip() or None


def under(repository: Repository, namespace: str) -> dict[str, str]:
    """Each ref below `namespace`, by the rest of its name."""
    listing = repository.git("for-each-ref", "--format=%(objectname) %(refname)", f"{namespace}/")
    rows = (line.split(" ", 1) for line in os.fsdecode(listing).split("\n") if line)
    return {name.removeprefix(f"{namespace}/"): id for id, name in rows}


def on_disk(repository: Repository, namespace: str) -> dict[str, str]:
    """As `under`, from the files themselves where they are plain, which starts no process.

    A broken ref is listed with whatever its file holds.
    """
    if (repository.common_dir / "reftable").is_dir():
        return under(repository, namespace)
    loose, top = {}, repository.common_dir / namespace
    # Loose ones come first, because git packs a ref before it removes the loose file.
    for folder, _, names in os.walk(top):
        for path in (Path(folder, name) for name in names if not name.endswith(".lock")):
            with suppress(FileNotFoundError):
                held = path.read_bytes().strip().replace(b"\0", b"?")  # As a crash can leave it.
                loose[str(path.relative_to(top))] = os.fsdecode(held)
    return dict(_packed(repository.common_dir / "packed-refs", f" {namespace}/".encode())) | loose


def _packed(path: Path, prefix: bytes) -> Iterator[tuple[str, str]]:
    with (
        suppress(FileNotFoundError, NotADirectoryError, ValueError),  # Or the file is empty.
        path.open("rb") as file,
        mmap(file.fileno(), 0, access=ACCESS_READ) as packed,
    ):
        end = 0
        while (at := packed.find(prefix, end)) >= 0 and (end := packed.find(b"\n", at)) >= 0:
            id = packed[packed.rfind(b"\n", 0, at) + 1 : at]
            yield os.fsdecode(packed[at + len(prefix) : end]), os.fsdecode(id)


class Writer(NamedTuple):
    """The right to move refs, which one gitstate writer holds at a time."""

    repository: Repository
    lock: int

    def swap(self, ref: str, old: str | None, new: str | None) -> bool:
        """Move `ref` from `old` to `new`, where None is absence. False if it was elsewhere."""
        change = (own(ref), new) if new else ("-d", own(ref))
        deadline = time.monotonic() + BLOCKED_SECONDS
        first_seen: dict[int, float] = {}
        while True:
            last_try = time.monotonic() > deadline
            self._remove_stale_lock(ref, first_seen)
            # git inherits our lock, so it stays held if we are killed and git is not.
            done = self.repository.attempt(
                *QUIETLY, "update-ref", "--no-deref", *change, old or "", keep_open=(self.lock,)
            )
            if done.returncode == 0:
                folders = (Path("reftable"), *Path(ref).parents)
                sync_folders(self.repository.common_dir / folder for folder in folders)
                return True
            if (now := read(self.repository, ref)) != old:
                return now == new  # git may have been killed just after it moved the ref.
            if not re.search(rb"File exists|cannot lock references|data is locked", done.stderr):
                raise GitFailed(complaint(done))
            if last_try:
                raise Locked(self._blocker() or complaint(done))

    def _remove_stale_lock(self, ref: str, first_seen: dict[int, float]) -> None:
        """A lock is as old as its date says, or as long as we have seen it keep that date.

        The second covers a clock that was set back, and spares a lock that was just taken anew.
        """
        path = self.repository.common_dir / f"{ref}.lock"
        with suppress(FileNotFoundError, NotADirectoryError):
            stat, now = path.stat(), time.monotonic()
            watched = now - first_seen.setdefault(stat.st_mtime_ns, now)
            if max(watched, time.time() - stat.st_mtime) > STALE_SECONDS:
                path.unlink()

    def _blocker(self) -> str | None:
        for name in ("packed-refs.lock", "reftable/tables.list.lock"):
            if (path := self.repository.common_dir / name).exists():
                return f"{path} locks the whole repository; remove it if no git is running"
        return None


@contextmanager
def writing(repository: Repository) -> Iterator[Writer]:
    """Wait for the other writers. The kernel frees the lock of one that dies. Not re-entrant."""
    with locked(repository, WRITERS_LOCK) as lock:
        yield Writer(repository, lock)


@contextmanager
def locked(repository: Repository, name: str, patience: float | None = None) -> Iterator[int]:
    patience = PATIENCE_SECONDS if patience is None else patience
    path = repository.common_dir / name
    try:
        lock = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)
    except OSError as error:
        if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            raise ReadOnly(f"{repository.common_dir} is read-only here") from error
        raise
    try:
        holder, since = None, time.monotonic()
        while not _take(lock):
            if holder != (holder := os.fstat(lock).st_mtime_ns):
                since = time.monotonic()
            elif time.monotonic() > since + patience:
                raise Locked(f"another writer has held {path} for {patience:.0f} s")
            time.sleep(POLL_SECONDS)
        os.utime(lock)  # Tells those who wait that the line is moving.
        yield lock
    finally:
        os.close(lock)


def _take(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
