"""Read and write git objects. dulwich reads and encodes them, and git puts them on disk."""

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

from gitstate.disk import store_pack
from gitstate.errors import Damaged
from gitstate.repository import Repository

FILE, FOLDER = 0o100644, 0o040000
IDENTITY = b"gitstate <gitstate@localhost>"
TRIES = 3  # `git gc` may move an object just as we reach for it.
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

    def skip_stored(self) -> None:
        """Don't write again what is on disk. Raises `Damaged` if it is there and can't be read."""
        try:
            stored = [id for id in self._pending if raw.ObjectID(id.encode()) in self._store]
        except UNREADABLE as error:
            raise Damaged(f"an object is corrupt: {error}") from error
        for id in stored:
            if self._load(id).as_raw_string() != self._pending.pop(id).as_raw_string():
                raise Damaged(f"object {id} is corrupt")

    def flush(self) -> None:
        """Put the new objects on the disk."""
        if self._pending:
            pack, new = io.BytesIO(), list(self._pending.values())
            write_pack_objects(pack, new, self._format, compression_level=1)
            store_pack(self._repository, pack.getvalue())
            self._pending.clear()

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
