"""Pack the commits that no remote has, so that a snapshot can hold them, and read them again.

They are one blob of the snapshot, so a push of it sends none of the project's other history.
"""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from gitstate.disk import pack_of
from gitstate.errors import Damaged
from gitstate.objects import Objects
from gitstate.repository import Repository, complaint
from gitstate.snapshots.capture import blob_id
from gitstate.snapshots.manifest import Commits
from gitstate.status import unpushed


def pack(repository: Repository, head: str | None, room: int) -> tuple[Commits, bytes] | None:
    """Pack the unpushed commits, if there are any. Past `room` bytes, they are only counted."""
    ids, bases = unpushed(repository, head)
    if not (head and ids):
        return None
    revisions = (head, *(f"^{base}" for base in bases))
    with Objects(repository.offline()) as objects:
        sizes = objects.sizes(id for id, _ in _objects(repository.offline(), revisions))
    if sum(sizes.values()) > room:
        return Commits(len(ids)), b""
    data = pack_of(repository, *revisions)
    return Commits(len(ids), tuple(sorted(bases)), blob_id(repository, data)), data


@contextmanager
def unpacked(repository: Repository, data: bytes) -> Iterator[Repository]:
    """Lend a view of the repository that also has the pack's objects, which git has checked."""
    with tempfile.TemporaryDirectory(dir=repository.common_dir) as folder:
        view = repository.offline().writing_objects_to(Path(folder, "objects"))
        done = view.attempt("index-pack", "--stdin", "--strict", stdin=data)
        if done.returncode:
            raise Damaged(f"its commits can't be read here ({complaint(done)})")
        yield view


def contents(view: Repository, head: str, commits: Commits) -> Iterator[tuple[str, str, bytes]]:
    """Yield each commit with each file that it brought. Its message has the empty path."""
    listed = _objects(view, (head, *(f"^{base}" for base in commits.bases)))
    asked = "".join(f"{id}\n" for id, _ in listed).encode()
    said, start, commit = view.git("cat-file", "--batch", "--buffer", stdin=asked), 0, head
    for id, path in listed:
        body = said.index(b"\n", start) + 1
        _, kind, size = said[start:body].split()
        data, start = said[body : body + int(size)], body + int(size) + 1
        if kind == b"commit":
            commit = id
            yield commit, "", data.partition(b"\n\n")[2]
        elif kind == b"blob":
            yield commit, path, data


def _objects(repository: Repository, revisions: tuple[str, ...]) -> list[tuple[str, str]]:
    """List the id and path of each object, after the oldest commit that has it."""
    order = ("--objects", "--in-commit-order", "--reverse", "--topo-order")
    said = repository.git("--no-replace-objects", "rev-list", *order, *revisions, "--")
    rows = (row.partition(" ") for row in os.fsdecode(said).split("\n")[:-1])
    return [(id, path) for id, _, path in rows]
