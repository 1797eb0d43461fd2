"""Lay a collection's records out in a git tree.

A change rewrites one shard of 256, so its cost hardly grows with the collection.
"""

from __future__ import annotations

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from gitstate.errors import Damaged, NewerFormat
from gitstate.objects import FILE, FOLDER, Entry, Objects

FORMAT = 1
SUFFIX = ".json"
# A tilde marks the other version of a record that both sides of a merge changed.
RECORD_ID = re.compile(r"[A-Za-z0-9][A-Za-z0-9._-]{0,127}(?:~[0-9a-f]{8})*")


def shard_of(id: str) -> str:
    return hashlib.sha256(id.encode(errors="surrogateescape")).hexdigest()[:2]


class Table:
    """One version of a collection, as record ids and the blobs that hold them."""

    def __init__(self, objects: Objects, tree: str | None = None, name: str = "") -> None:
        self.objects = objects
        self.tree = tree
        self.root = objects.tree(tree) if tree else {}
        if tree:
            self._check_format(name or f"tree {tree}")
        self.shard_entries = objects.tree(self.root["records"].id) if "records" in self.root else {}
        self._loaded: dict[str, dict[str, Entry]] = {}

    @classmethod
    def at(cls, objects: Objects, commit: str | None, name: str = "") -> Table:
        return cls(objects, objects.commit(commit).tree if commit else None, name)

    @property
    def records_tree(self) -> str | None:
        return self.root["records"].id if "records" in self.root else None

    def blob(self, id: str) -> str | None:
        entry = self.shard(shard_of(id)).get(id + SUFFIX)
        return entry.id if entry else None

    def shards(self) -> Iterable[str]:
        return self.shard_entries

    def ids(self, shard: str) -> Iterator[str]:
        return (name.removesuffix(SUFFIX) for name in self.shard(shard))

    def changes_since(self, base: Table) -> dict[str, str | None]:
        """The blob of each record that differs from `base`, or None for one that is gone."""
        changes = {}
        for shard in sorted(self.shard_entries.keys() | base.shard_entries.keys()):
            if self.shard_entries.get(shard) != base.shard_entries.get(shard):
                now, then = self.shard(shard), base.shard(shard)
                for name in sorted({name for name, _ in now.items() ^ then.items()}):
                    changes[name.removesuffix(SUFFIX)] = now[name].id if name in now else None
        return changes

    def with_changes(self, changes: Mapping[str, str | None]) -> Table:
        by_shard: dict[str, dict[str, Entry | None]] = defaultdict(dict)
        for id, blob in changes.items():
            if blob != self.blob(id):
                by_shard[shard_of(id)][id + SUFFIX] = Entry(FILE, blob) if blob else None
        if not by_shard:
            return self
        shards = {
            shard: self._folder(self.shard(shard) | entries) for shard, entries in by_shard.items()
        }
        return self.with_root({"records": self._folder(self.shard_entries | shards)})

    def with_root(self, entries: Mapping[str, Entry | None]) -> Table:
        """With these entries at the top of the tree. Even an empty table then has a tree."""
        version = Entry(FILE, self.objects.add_blob(b"%d\n" % FORMAT))
        root = self._folder({**self.root, "format": version, **entries})
        assert root
        return Table(self.objects, root.id)

    def _folder(self, entries: Mapping[str, Entry | None]) -> Entry | None:
        present = {name: entry for name, entry in entries.items() if entry}
        return Entry(FOLDER, self.objects.add_tree(present)) if present else None

    def shard(self, shard: str) -> dict[str, Entry]:
        if shard not in self._loaded:
            entry = self.shard_entries.get(shard)
            self._loaded[shard] = self.objects.tree(entry.id) if entry else {}
        return self._loaded[shard]

    def _check_format(self, name: str) -> None:
        entry = self.root.get("format")
        version = self.objects.blob(entry.id).strip() if entry else b""
        if not re.fullmatch(rb"\d{1,9}", version):
            raise Damaged(f"{name} is not a collection: it has no format version")
        if int(version) > FORMAT:
            raise NewerFormat(f"{name} has format {int(version)}; this version knows {FORMAT}")
