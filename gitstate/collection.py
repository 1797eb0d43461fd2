"""Read and write the records under one ref."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic

from gitstate import refs
from gitstate.errors import Damaged, Locked
from gitstate.layout import Table
from gitstate.merge import KeptBoth, Merger, Resolver
from gitstate.objects import Objects
from gitstate.records import Changes, Codec, Records, T
from gitstate.repository import AS_STORED, Repository
from gitstate.spare_copy import Spare

# Our own writers take turns, so only a program that moves the ref without the lock costs a try.
TRIES = 50
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
BOOKKEEPING = "Sync"

Step = Callable[[Objects, str | None], str | None]


@dataclass(frozen=True, slots=True)
class Revision:
    commit: str
    message: str
    changed: tuple[str, ...]
    """The records that this commit wrote or deleted. A merge lists those new to both sides."""


class Collection(Generic[T]):
    """Records of `type`, which is anything that msgspec can decode: `dict`, a dataclass, a Struct.

    `clean` rewrites each record's JSON value before it is stored. `resolve` settles a record that
    both sides of a merge changed.
    """

    def __init__(
        self,
        repository: Repository,
        ref: str,
        type: type[T],
        *,
        clean: Callable[[Any], Any] | None = None,
        resolve: Resolver[T] | None = None,
    ) -> None:
        self.repository = repository
        self.ref = refs.own(ref)
        self._codec = Codec(type, clean)
        self._resolve = resolve

    def read(self, commit: str | None = None) -> Records[T]:
        """The records now, or at an earlier commit. Reading takes no lock and writes nothing."""
        id = self._commit_named(commit) if commit else refs.read(self.repository, self.ref)
        table = Table.at(Objects(self.repository), id, commit or self.ref)
        return Records(id, table, self._codec)

    def update(self, change: Callable[[Records[T]], Changes[T]], message: str) -> Records[T]:
        """Apply all of `change(records)` or none of it, and return the records that result.

        `change` runs under the writers' lock and may run again, so it should be quick and pure.
        """

        def step(objects: Objects, tip: str | None) -> str | None:
            before = Table.at(objects, tip, self.ref)
            changes = change(Records(tip, before, self._codec))
            after = before.with_changes(self._codec.write(objects, changes))
            if after.tree is None or after is before:
                return tip
            return objects.add_commit(after.tree, [tip] if tip else [], message)

        return self._advance(step)

    def merge(self, other: str) -> list[KeptBoth]:
        """Merge in another version, given as a commit or a ref. Returns the unsettled conflicts."""
        theirs = self._commit_named(other)
        kept: list[KeptBoth] = []

        def step(objects: Objects, ours: str | None) -> str | None:
            kept.clear()
            our_table = Table.at(objects, ours, self.ref)
            their_table = Table.at(objects, theirs, other)
            merger = Merger(self.repository, objects, self._codec, self._resolve)
            bases = merger.bases(ours, [theirs]) if ours else []
            if ours is None or bases == [ours]:
                return theirs
            if bases == [theirs]:
                return ours
            merged, kept[:] = merger.merge(merger.common_state(bases), our_table, their_table)
            assert merged.tree
            return objects.add_commit(merged.tree, sorted([ours, theirs]), "Merge")

        self._advance(step)
        return kept

    def compact(self) -> Records[T]:
        """Start a new history from the current records. `publish_compaction` tells a remote."""

        def step(objects: Objects, tip: str | None) -> str | None:
            tree = Table.at(objects, tip, self.ref).tree
            return objects.add_commit(tree, (), "Compact") if tree else None

        return self._advance(step)

    def history(self, id: str | None = None) -> Iterator[Revision]:
        """The commits, newest first: all of them, or those that changed one record."""
        tip = self.read().commit
        if tip is None:
            return
        with Objects(self.repository) as objects:
            for name in self.repository.git(AS_STORED, "rev-list", tip, "--").decode().split():
                commit = objects.commit(name)
                table = Table(objects, commit.tree, self.ref)
                parents = [Table.at(objects, parent) for parent in commit.parents or [None]]
                changed = set.intersection(*(set(table.changes_since(p)) for p in parents))
                listed = id in changed if id else changed or commit.message != BOOKKEEPING
                if listed:
                    yield Revision(name, commit.message, tuple(sorted(changed)))

    def _commit_named(self, name: str) -> str:
        id = name if OBJECT_ID.fullmatch(name) else refs.read(self.repository, name)
        if id is None:
            raise Damaged(f"{name} names nothing in this repository")
        return id

    def _advance(self, step: Step) -> Records[T]:
        tip = advance(self.repository, self.ref, step)
        return Records(tip, Table.at(Objects(self.repository), tip, self.ref), self._codec)


def advance(repository: Repository, ref: str, step: Step) -> str | None:
    """Move `ref` to the commit that `step` makes of its tip, and return that commit."""
    with refs.writing(repository) as writer:
        spare = Spare(writer, ref) if repository.private else None
        for _ in range(TRIES):
            if spare:
                spare.reconcile()
            with Objects(repository) as objects:
                old = refs.read(repository, ref)
                new = step(objects, old)
                if new != old:
                    objects.flush()
                if new == old or writer.swap(ref, old, new):
                    if spare and new and new != old:
                        spare.keep(new)
                    return new
    raise Locked(f"another program keeps moving {ref}")
