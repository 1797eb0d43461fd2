"""Keeping git and other restores out during a restore, and clearing up after a killed one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from gitstate import refs
from gitstate.errors import Locked
from gitstate.repository import Repository

RESTORERS_LOCK = "gitstate-restore.flock"
SCRATCH, NAMES = "gitstate-restore", "names"
OURS = b"held by a gitstate restore\n"


@contextmanager
def index_locked(repository: Repository) -> Iterator[Path]:
    """Hold git's own lock on the index, and give a scratch folder beside it."""
    lock, scratch = repository.git_dir / "index.lock", repository.git_dir / SCRATCH
    # The kernel frees this lock, so whatever of ours we find under it is a dead restore's.
    with refs.locked(repository, RESTORERS_LOCK):
        with suppress(FileNotFoundError):
            if lock.read_bytes() == OURS:
                lock.unlink()
        try:
            file = lock.open("xb", buffering=0)
        except FileExistsError:
            raise Locked(f"{lock} exists; remove it if no git is running") from None
        try:
            with file:
                file.write(OURS)
            _recover(scratch, repository.root)
            scratch.mkdir(mode=0o700)
            try:
                yield scratch
            finally:
                remove(scratch)
        finally:
            lock.unlink(missing_ok=True)


def announce(scratch: Path, root: Path, names: Mapping[str, Path]) -> None:
    """Note each path's temporary name, before anything has that name."""
    pairs = (f"{path}\0{name.relative_to(root)}\0" for path, name in names.items())
    (scratch / NAMES).write_bytes(os.fsencode("".join(pairs)))


def aside(name: Path) -> Path:
    """Where a file waits while the one written under `name` takes its place."""
    return name.with_suffix(".old")


def remove(path: Path) -> None:
    with suppress(OSError):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()


def _recover(scratch: Path, root: Path) -> None:
    """Leave each path as it was or as it was to be. A restore can go on from either."""
    with suppress(FileNotFoundError):
        fields = os.fsdecode((scratch / NAMES).read_bytes()).split("\0")[:-1]
        for path, name in zip(fields[::2], fields[1::2], strict=False):
            new, old = root / name, aside(root / name)
            if not os.path.lexists(new):
                remove(old)
            elif os.path.lexists(old):
                if os.path.lexists(root / path):
                    continue  # Someone has filled the gap, and `old` may hold an edit's only copy.
                old.rename(root / path)
            remove(new)
    remove(scratch)
