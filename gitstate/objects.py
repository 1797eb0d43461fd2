"""Blobs, trees and commits. dulwich reads and encodes them, and git puts them on disk."""

from __future__ import annotations

import io
import struct
import weakref
import zlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self, TypeVar

from dulwich import objects as raw
from dulwich.errors import ApplyDeltaError, ChecksumMismatch, FileFormatException
from dulwich.object_format import get_object_format
from dulwich.object_store import BaseObjectStore, DiskObjectStore
from dulwich.pack import PackFileDisappeared, write_pack_objects

from gitstate.errors import Damaged, GitFailed
from gitstate.repository import Repository, complaint

FILE, FOLDER = 0o100644, 0o040000
IDENTITY = b"gitstate <gitstate@localhost>"
PACK_FROM = 100  # As in git's own fetch, this many objects are kept as one pack.
TRIES = 3  # `git gc` may move an object, or remove its folder, just as we reach for it.
ALTERNATES_DEPTH = 6  # As far as git follows one borrowed store to the next.
UNREADABLE = (
    *(KeyError, ValueError, AssertionError, struct.error, zlib.error),
    *(ApplyDeltaError, ChecksumMismatch, FileFormatException),
)

Kind = TypeVar("Kind", bound=raw.ShaFile)


class Entry(NamedTuple):
    mode: int
    id: str


@dataclass(frozen=True, slots=True)
class Commit:
    tree: str
    parents: tuple[str, ...]
    generation: int
    message: str


class Objects:
    """A repository's objects. New ones can be read at once, and reach the disk at `flush`."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._format = get_object_format(repository.object_format)
        self._store = DiskObjectStore(repository.objects_dir, object_format=self._format)
        self._pending: dict[str, raw.ShaFile] = {}
        # dulwich's packs are in reference cycles, so they would stay open until the collector ran.
        weakref.finalize(self, self._store.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Let go of open packs. A later read opens them again."""
        self._store.close()

    def blob(self, id: str) -> bytes:
        return self._read(id, raw.Blob).data

    def tree(self, id: str) -> dict[str, Entry]:
        return {
            name.decode(errors="surrogateescape"): Entry(mode, sha.decode())
            for name, mode, sha in self._read(id, raw.Tree).iteritems(name_order=True)
        }

    def commit(self, id: str) -> Commit:
        commit = self._read(id, raw.Commit)
        parents = tuple(parent.decode() for parent in commit.parents)
        message = commit.message.decode(errors="replace").removesuffix("\n")
        return Commit(commit.tree.decode(), parents, commit.commit_time, message)

    def sizes(self, ids: Iterable[str]) -> dict[str, int]:
        """Of blobs that may be too large to load. A missing one has size 0."""
        sizes = dict.fromkeys(ids, 0)
        if stored := [id for id in sizes if id not in self._pending]:
            asked = "".join(f"{id}\n" for id in stored).encode()
            answers = self._repository.git("cat-file", "--batch-check", "--buffer", stdin=asked)
            for id, *_, size in map(str.split, answers.decode().splitlines()):
                sizes[id] = int(size) if size.isdigit() else 0
        return sizes | {id: self._pending[id].raw_length() for id in sizes if id in self._pending}

    def add_blob(self, data: bytes) -> str:
        return self._add(raw.Blob.from_string(data))

    def add_tree(self, entries: Mapping[str, Entry]) -> str:
        tree = raw.Tree()
        for name, (mode, id) in entries.items():
            tree.add(name.encode(errors="surrogateescape"), mode, raw.ObjectID(id.encode()))
        return self._add(tree)

    def add_commit(self, tree: str, parents: Sequence[str], message: str) -> str:
        """The date is the generation number, so state sinks to the end of `git log --all`."""
        generation = 1 + max((self.commit(parent).generation for parent in parents), default=0)
        commit = raw.Commit()
        commit.tree = raw.ObjectID(tree.encode())
        commit.parents = [raw.ObjectID(parent.encode()) for parent in parents]
        commit.author = commit.committer = IDENTITY
        commit.author_time = commit.commit_time = generation
        commit.author_timezone = commit.commit_timezone = 0
        commit.message = message.replace("\0", "").encode(errors="replace") + b"\n"
        return self._add(commit)

    def flush(self) -> None:
        """Write and fsync the new objects.

        dulwich would write each through `<id>.lock`, which a killed writer leaves behind to
        block that object for good. git's temporary files block nothing.
        """
        if not self._pending:
            return
        pack = io.BytesIO()
        write_pack_objects(pack, list(self._pending.values()), self._format, compression_level=1)
        few = len(self._pending) < PACK_FROM
        command = ("unpack-objects", "-q") if few else ("index-pack", "--stdin")
        for _ in range(TRIES):
            done = self._repository.attempt(
                "-c", "core.fsync=objects", *command, stdin=pack.getvalue()
            )
            if done.returncode == 0:
                self._pending.clear()
                return
        raise GitFailed(complaint(done))

    def _add(self, new: raw.ShaFile) -> str:
        new.object_format = self._format
        id = new.get_id(self._format).decode()
        self._pending[id] = new
        return id

    def _read(self, id: str, kind: type[Kind]) -> Kind:
        found = self._pending[id] if id in self._pending else self._load(id)
        if not isinstance(found, kind):
            raise Damaged(f"object {id} is not a {kind.type_name.decode()}")
        return found

    def _load(self, id: str) -> raw.ShaFile:
        for _ in range(TRIES):
            try:
                self._share_format(self._store, ALTERNATES_DEPTH)
                return self._store[raw.ObjectID(id.encode())]
            except (*UNREADABLE, PackFileDisappeared, FileNotFoundError):
                self._store.close()
        raise Damaged(f"object {id} is missing or corrupt")

    def _share_format(self, store: BaseObjectStore, depth: int) -> None:
        """dulwich takes every borrowed store for SHA-1."""
        store.object_format = self._format
        if depth and isinstance(store, DiskObjectStore):
            for alternate in store.alternates:
                self._share_format(alternate, depth - 1)
