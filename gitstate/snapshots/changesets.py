"""Keep changesets in the private store: the same paths at two checkpoints, under one ref.

The commit's tree has a snapshot's manifest for each side, and their blobs. Its message is the
caller's summary, so that a listing reads no manifest.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from gitstate import refs
from gitstate.errors import Damaged, GitFailed
from gitstate.objects import FILE, Entry, Objects
from gitstate.private_store import PrivateStore
from gitstate.repository import Repository
from gitstate.snapshots.manifest import Item, Manifest, decode, encode

BEFORE, AFTER = "before.json", "after.json"


@dataclass
class Changeset:
    before: Manifest
    after: Manifest
    repository: Repository
    """It has the blobs that the items name, other than those in `files`."""
    files: Mapping[str, bytes]

    @cached_property
    def _objects(self) -> Objects:
        return Objects(self.repository)

    def pairs(self) -> Iterator[tuple[Item, Item]]:
        """Each changed path, before and after."""
        before = {item.path: item for item in self.before.items}
        return ((before[item.path], item) for item in self.after.items)

    def blob_ids(self) -> set[str]:
        return {id for item in (*self.before.items, *self.after.items) for id in item.blobs()}

    def blob(self, id: str) -> bytes:
        return self.files[id] if id in self.files else self._objects.blob(id)

    def content(self, item: Item) -> bytes | None:
        return self.blob(item.file.id) if item.file else None


class Changesets:
    """They are shared by all worktrees, and never leave the machine."""

    def __init__(self, project: Repository, namespace: str) -> None:
        self.store, self.namespace = PrivateStore(project), namespace

    def put(self, id: str, summary: bytes, changeset: Changeset | None) -> None:
        """Store it, in place of any with this id. `summary` is one line of ASCII."""
        try:
            return self._put(id, summary, changeset)
        except (Damaged, GitFailed, OSError):
            if not self.store.damage():
                raise
        self.store.rebuild()
        return self._put(id, summary, changeset)

    def summaries(self) -> list[bytes]:
        """Of those that can be read."""
        home = self.store.repository
        commits = refs.on_disk(home, self.namespace).values()
        if not commits:
            return []
        asked = "".join(f"{commit}\n" for commit in commits).encode(errors="replace")
        options = ("--no-walk", "--ignore-missing", "--no-commit-header", "--format=%s")
        return home.git("rev-list", *options, "--stdin", stdin=asked).splitlines()

    def ids(self) -> set[str]:
        """Of those that can't be read too."""
        return set(refs.on_disk(self.store.repository, self.namespace))

    def has(self, id: str) -> bool:
        home = self.store.repository
        is_packed = (home.common_dir / "packed-refs").exists()  # Someone has run `git gc` here.
        is_loose = (home.common_dir / self.namespace / id).exists()
        return is_loose or (is_packed and id in refs.on_disk(home, self.namespace))

    def get(self, id: str) -> Changeset:
        """Raises `KeyError` for an unknown id, and for one that has only a summary."""
        home = self.store.repository
        commit = refs.on_disk(home, self.namespace)[id]
        with Objects(home) as objects:
            tree = objects.tree(objects.commit(commit).tree)
            before, after = (decode(objects.blob(tree[name].id)) for name in (BEFORE, AFTER))
        return Changeset(before, after, home, {})

    def delete(self, *ids: str) -> None:
        if ids:
            with self.store.writing():
                self.store.delete(*(refs.own(f"{self.namespace}/{id}") for id in ids))

    def _put(self, id: str, summary: bytes, changeset: Changeset | None) -> None:
        ref, home, tree = f"{self.namespace}/{id}", self.store.repository, {}
        with Objects(home) as objects:
            if changeset:
                for blob in changeset.blob_ids():
                    tree[blob] = Entry(FILE, objects.add_blob(changeset.blob(blob)))
                for name, manifest in ((BEFORE, changeset.before), (AFTER, changeset.after)):
                    tree[name] = Entry(FILE, objects.add_blob(encode(manifest)))
            commit = objects.add_commit(objects.add_tree(tree), (), summary.decode())
            with self.store.writing() as writer:
                objects.skip_stored()
                objects.flush()
                if not writer.swap(ref, None, commit):
                    writer.swap(ref, refs.read(home, ref), commit)
