"""Keep git and other restores out during a restore, and clear up after a killed one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gitstate import refs
from gitstate.disk import sync_folders
from gitstate.errors import Locked
from gitstate.private_store import RESTORE_SCRATCH
from gitstate.repository import Repository

RESTORERS_LOCK = "gitstate-restore.flock"
NAMES, SNAPSHOT = "names", "snapshot"
STAGING = ".gitstate-restore"
"""Where files wait in a part of the worktree that is on another file system than the git dir."""
OURS = b"held by a gitstate restore\n"


@contextmanager
def restoring(repository: Repository, snapshot: str) -> Iterator[Path]:
    """Keep other restores out, and give a scratch folder in the git dir."""
    scratch = repository.git_dir / RESTORE_SCRATCH
    with refs.locked(repository, RESTORERS_LOCK):
        _clear(repository)
        scratch.mkdir(mode=0o700)
        try:
            (scratch / SNAPSHOT).write_text(snapshot)
            yield scratch
        finally:
            _clear(repository)


def clear_after_kill(repository: Repository) -> str | None:
    """Undo the traces of a killed restore, and return the id of its snapshot."""
    # The kernel frees this lock, so whatever of ours we find under it is a dead restore's.
    with refs.locked(repository, RESTORERS_LOCK, patience=0):
        snapshot = None
        with suppress(FileNotFoundError):
            snapshot = (repository.git_dir / RESTORE_SCRATCH / SNAPSHOT).read_text()
        _clear(repository)
        return snapshot


@contextmanager
def index_locked(repository: Repository) -> Iterator[None]:
    """Hold git's own lock on the index."""
    lock = repository.git_dir / "index.lock"
    try:
        file = lock.open("xb", buffering=0)
    except FileExistsError:
        raise Locked(f"{lock} exists; remove it if no git is running") from None
    try:
        with file:
            file.write(OURS)
        yield
    finally:
        lock.unlink(missing_ok=True)


def announce(scratch: Path, names: Mapping[str, Path]) -> None:
    """Note each path's temporary name, before anything has that name."""
    with (scratch / NAMES).open("wb") as file:
        file.write(os.fsencode("".join(f"{path}\0{name}\0" for path, name in names.items())))
        file.flush()
        os.fsync(file.fileno())
    sync_folders([scratch, scratch.parent])


def aside(name: Path) -> Path:
    """Where a file waits while the one written under `name` takes its place."""
    return name.with_suffix(".old")


def _remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _clear(repository: Repository) -> None:
    """Leave each path as it was or as it was to be. A restore can go on from either."""
    scratch, root, fields = repository.git_dir / RESTORE_SCRATCH, repository.root, []
    with suppress(FileNotFoundError):
        fields = os.fsdecode((scratch / NAMES).read_bytes()).split("\0")[:-1]
    names = {
        root / path: root / name for path, name in zip(fields[::2], fields[1::2], strict=False)
    }
    for path, new in names.items():
        old = aside(new)
        if os.path.lexists(new) and os.path.lexists(old):
            # If someone has filled the gap, `old` may still hold the only copy of an edit.
            taken = os.path.lexists(path)
            path.parent.mkdir(parents=True, exist_ok=True)
            old.rename(path.with_name(f"{path.name}.before-restore") if taken else path)
        _remove(old)
        _remove(new)
    for folder in {new.parent for new in names.values() if new.parent.name == STAGING}:
        _remove(folder)
    with suppress(FileNotFoundError):
        if (lock := repository.git_dir / "index.lock").read_bytes() == OURS:
            lock.unlink()
    _remove(scratch)
