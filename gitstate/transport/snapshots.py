"""Sync snapshots and their deletions.

A deletion is a record in a collection of its own. Absence from the remote means nothing.
It applies only to a copy that sync has marked as held: the user put any other one here.
"""

from __future__ import annotations

from collections.abc import Container, Iterable

from gitstate.collection import Collection
from gitstate.errors import Damaged, NewerFormat
from gitstate.objects import Objects
from gitstate.repository import Repository
from gitstate.snapshots.storage import ID_LENGTH, Storage, load
from gitstate.transport.ref_names import DELETED, HELD, SNAPSHOTS, Survey, below
from gitstate.transport.report import Tally

MAX_BYTES = 100_000_000


class SnapshotExchange:
    """One round's work, in the order of the methods."""

    def __init__(self, survey: Survey, tally: Tally, *, dry_run: bool) -> None:
        self._route, self._tally, self._dry_run = survey.route, tally, dry_run
        self._repository = survey.route.remote.repository
        self._storage = Storage(self._repository, f"{self._route.here}/{SNAPSHOTS}")
        self._ours, self._theirs = below(survey.ours, SNAPSHOTS), below(survey.theirs, SNAPSHOTS)
        self._held = below(survey.ours, HELD)
        self._deleted = Collection(self._repository, f"{self._route.here}/{DELETED}", bool)
        self._dead = self._held.keys() - self._ours.keys()

    def note_deletions(self) -> None:
        """Record the shared snapshots that have been deleted here, or have expired."""
        if self._dead and not self._dry_run:
            self._deleted.update(lambda _: dict.fromkeys(self._dead, True), "Delete snapshots")
            self._release()

    def any_deleted(self) -> bool:
        return self._deleted.read().commit is not None

    def note_returns(self) -> bool:
        """Withdraw the deletion of those that the user has brought back. False if none."""
        deleted = self._deleted.read()
        back = [id for id in self._ours.keys() - self._held.keys() if id in deleted]
        if not back or self._dry_run:
            return False
        self._deleted.update(lambda _: dict.fromkeys(back), "Bring back snapshots")
        return True

    def apply_deletions(self, just_heard: Container[str]) -> None:
        deleted = self._deleted.read()
        # A dry run has not stored what it heard, which is a deletion or the withdrawal of one.
        unstored = just_heard if self._dry_run else ()
        known = self._ours | self._theirs
        self._dead |= {id for id in known if (id in deleted) != (id in unstored)}
        self._dead -= self._ours.keys() - self._held.keys()
        for id in self._dead & self._ours.keys():
            del self._ours[id]
            if not self._dry_run:
                self._storage.remove(id)
            self._tally.pulled.add(id)
        self._release()

    def arrivals(self) -> dict[str, str]:
        """The commits to fetch, by id."""
        new = {}
        for id, commit in self._theirs.items():
            if id != commit[:ID_LENGTH] or self._ours.get(id, commit) != commit:
                self._tally.refused.add(f"snapshot {id!r} is not the one that its id names")
            elif id not in self._ours and id not in self._dead:
                new[id] = commit
        return new

    def receive(self, fetched: dict[str, str], source: Repository) -> None:
        for id, commit in fetched.items():
            if self._is_sound(id, commit, source):
                if not self._dry_run:
                    self._storage.take_in(id, commit, source)
                self._ours[id] = commit
                self._tally.pulled.add(id)
        self._hold(self._ours.keys() & self._theirs.keys())

    def departures(self) -> dict[str, str | None]:
        """What to push, by remote ref."""
        may_push, home = self._route.may_push_snapshot, self._storage.home
        assert may_push
        leaving = {
            id: commit
            for id, commit in self._ours.items()
            if id not in self._theirs and may_push(id) and self._is_sound(id, commit, home)
        }
        self._hold(leaving)
        updates = leaving | dict.fromkeys(self._dead & self._theirs.keys())
        self._tally.pushed.update(updates)
        return {f"{self._route.there}/{SNAPSHOTS}/{id}": to for id, to in updates.items()}

    def _is_sound(self, id: str, commit: str, source: Repository) -> bool:
        try:
            with Objects(source) as objects:
                try:
                    entries = objects.tree(objects.commit(commit).tree).values()
                except Damaged as error:
                    raise Damaged(f"snapshot {id}: {error}") from error
                if sum(objects.sizes(entry.id for entry in entries).values()) > MAX_BYTES:
                    raise Damaged(f"snapshot {id} is larger than {MAX_BYTES // 10**6} MB")
                load(objects, id, commit)
        except (Damaged, NewerFormat) as error:
            self._tally.refused.add(str(error))
            return False
        return True

    def _hold(self, ids: Iterable[str]) -> None:
        if (new := set(ids) - self._held.keys()) and not self._dry_run:
            with self._storage.writing() as writer, Objects(writer.repository) as objects:
                mark = objects.add_commit(objects.add_tree({}), (), "Shared snapshot")
                objects.flush()
                for id in new:
                    writer.swap(f"{self._route.here}/{HELD}/{id}", None, mark)

    def _release(self) -> None:
        for id in self._dead & self._held.keys():
            del self._held[id]
            if not self._dry_run:
                self._storage.remove_refs(f"{self._route.here}/{HELD}/{id}")
