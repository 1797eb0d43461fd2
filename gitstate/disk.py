"""Put objects and folders on the disk before a ref names them.

git syncs the files that it writes, but not the folders that name them.
"""

from __future__ import annotations

import errno
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from gitstate.errors import GitFailed
from gitstate.repository import Repository, complaint

PACK_FROM = 100  # As in git's own fetch, this many objects are kept as one pack.
TRIES = 3  # `git gc` may remove an object's folder just as we reach for it.
CLOCK_SLACK_SECONDS = 2  # Some file systems round a folder's date by this much.


def sync_folders(folders: Iterable[str | Path]) -> None:
    for folder in folders:
        try:
            handle = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                os.fsync(handle)
            finally:
                os.close(handle)
        except OSError as error:
            # The folder is gone, or its file system doesn't sync folders.
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL, errno.ENOTSUP):
                raise


@contextmanager
def adding_objects(repository: Repository) -> Iterator[None]:
    """Afterwards, sync each folder of objects that has changed."""
    since = time.time() - CLOCK_SLACK_SECONDS
    yield
    changed: list[str | Path] = [repository.objects_dir]
    with os.scandir(repository.objects_dir) as entries:
        for entry in entries:
            try:
                if entry.stat().st_mtime >= since:
                    changed.append(entry.path)
            except FileNotFoundError:
                continue
    sync_folders(changed)


def store_pack(repository: Repository, pack: bytes) -> None:
    """Have git write and sync the objects of a pack.

    dulwich would write each through `<id>.lock`, which a killed writer leaves behind to block
    that object for good. git's temporary files block nothing.
    """
    few = int.from_bytes(pack[8:12]) < PACK_FROM
    command = ("unpack-objects", "-q") if few else ("index-pack", "--stdin")
    with adding_objects(repository):
        for _ in range(TRIES):
            done = repository.attempt(
                "-c", "core.fsync=objects,pack-metadata", *command, stdin=pack
            )
            if done.returncode == 0:
                return
        raise GitFailed(complaint(done))


def pack_of(repository: Repository, *revisions: str) -> bytes:
    """The objects that these commits reach, without those of any that is written `^commit`."""
    asked = "".join(f"{revision}\n" for revision in revisions).encode()
    options = ("--revs", "--stdout", "--quiet", "--window=0", "--no-use-bitmap-index")
    return repository.offline().git("pack-objects", *options, stdin=asked)
