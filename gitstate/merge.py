"""Merge two versions of a collection, record by record."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic

from gitstate.errors import Damaged, GitFailed
from gitstate.layout import Table
from gitstate.objects import Objects
from gitstate.records import Changes, Codec, T
from gitstate.repository import AS_STORED, Repository, complaint


@dataclass(frozen=True, slots=True)
class Conflict(Generic[T]):
    """A record that both sides changed differently. None is a record that isn't there."""

    id: str
    base: T | None
    ours: T | None
    theirs: T | None


Resolver = Callable[[Conflict[T]], Changes[T] | None]
"""Returns the changes that settle a conflict, or None to keep both versions."""


@dataclass(frozen=True, slots=True)
class KeptBoth:
    """An unsettled conflict: one version is at `id`, or deleted it, and one is at `other_id`."""

    id: str
    other_id: str


@dataclass(frozen=True, slots=True)
class Merger(Generic[T]):
    repository: Repository
    objects: Objects
    codec: Codec[T]
    resolve: Resolver[T] | None

    def bases(self, one: str, others: Sequence[str]) -> list[str]:
        done = self.repository.attempt(AS_STORED, "merge-base", "--all", one, *others)
        if done.returncode > 1:
            raise GitFailed(complaint(done))
        return sorted(done.stdout.decode().split())

    def common_state(self, bases: Sequence[str]) -> Table:
        """What both sides had seen.

        Replicas that merged each other have several bases. Any one alone could take a deletion
        for a record that was never there and bring it back, so they are merged first.
        """
        state = Table.at(self.objects, bases[0] if bases else None)
        for seen, base in enumerate(bases[1:], start=1):
            older = self.common_state(self.bases(base, bases[:seen]))
            state, _ = self.merge(older, state, Table.at(self.objects, base))
        return state

    def merge(self, base: Table, ours: Table, theirs: Table) -> tuple[Table, list[KeptBoth]]:
        ours, theirs = _without_outdated(ours, base, theirs), _without_outdated(theirs, base, ours)
        taken: dict[str, str | None] = {}
        settled: dict[str, str | None] = {}
        displaced: dict[str, str] = {}
        for id, their_blob in theirs.changes_since(base).items():
            base_blob, our_blob = base.blob(id), ours.blob(id)
            if our_blob in (base_blob, their_blob):
                taken[id] = their_blob
            elif (changes := self._ask_resolver(id, base_blob, our_blob, their_blob)) is not None:
                settled |= self.codec.write(self.objects, changes)
            else:
                # The order doesn't depend on the side, so every replica reaches the same result.
                # A deletion sorts first: it stands, and the edit is kept beside it.
                stays, displaced[id] = sorted([our_blob or "", their_blob or ""])
                settled[id] = stays or None
        merged, kept = taken | settled, []
        for id, blob in displaced.items():
            suffix = f"~{blob[:8]}"
            other_id = id + suffix
            # The copy from an earlier conflict may be there still, and edited since.
            while merged.get(other_id, ours.blob(other_id)) not in (None, blob):
                other_id += suffix
            merged[other_id] = blob
            kept.append(KeptBoth(id, other_id))
        return ours.with_changes(merged), kept

    def _ask_resolver(self, id: str, *blobs: str | None) -> Changes[T] | None:
        if self.resolve is None:
            return None
        try:
            versions = [self.codec.read(self.objects, id, blob) if blob else None for blob in blobs]
        except Damaged:
            return None
        return self.resolve(Conflict(id, *versions))


def _without_outdated(side: Table, base: Table, other: Table) -> Table:
    """Drop the versions that a conflict set aside while the other side replaced or deleted them."""
    outdated = {}
    for copy, blob in side.changes_since(base).items():
        if blob and copy.endswith(suffix := f"~{blob[:8]}"):
            id = copy.removesuffix(suffix)
            if base.blob(id) == blob and blob not in (other.blob(id), other.blob(copy)):
                outdated[copy] = base.blob(copy)
    return side.with_changes(outdated)
