"""Record the versions that a collection has shared with its remotes, to find a merge's base.

They are kept in the collection's own tree, under `sync/`, so that one move of one ref records
both a merge and what was merged. A push is entered before it is made. If we die before we hear
how it went, the remote's clock says whether it landed.
"""

from __future__ import annotations

import hashlib
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import msgspec

from gitstate.errors import Damaged
from gitstate.layout import Table
from gitstate.merge import Merger
from gitstate.objects import FILE, FOLDER, Entry, Objects
from gitstate.repository import Repository
from gitstate.transport.clocks import NEVER, Clock, covers, join, meet
from gitstate.transport.remote_history import Base, newest_within

FOLDER_NAME, FILE_NAME = "sync", "ledger.json"


class Version(msgspec.Struct, frozen=True, omit_defaults=True):
    """A commit of a remote, all of which the local records have taken in."""

    remote: str
    commit: str
    clock: Clock
    compactions: int
    tree: str
    """Its records, with the last good version of any that was refused."""
    offered_by: str | None = None
    """Set on a push of ours that is not known to have landed."""
    onto: str | None = None
    """The tip that such a push was to replace."""

    def is_in(self, clock: Clock) -> bool:
        if self.offered_by and clock.get(self.offered_by) != self.clock[self.offered_by]:
            return False
        return covers(clock, self.clock)


class SharedVersions(msgspec.Struct):
    replica: str = ""
    place: str = ""
    """Where `replica` was chosen. A copy of the repository chooses another."""
    clock: Clock = {}
    versions: list[Version] = []

    @classmethod
    def of(cls, table: Table) -> SharedVersions:
        if FOLDER_NAME not in table.root:
            return cls()
        try:
            entry = table.objects.tree(table.root[FOLDER_NAME].id)[FILE_NAME]
            return msgspec.json.decode(table.objects.blob(entry.id), type=cls)
        except (KeyError, msgspec.DecodeError) as error:
            raise Damaged(f"its {FOLDER_NAME}/{FILE_NAME} is damaged: {error}") from error

    def put_on(self, table: Table) -> Table:
        blob = table.objects.add_blob(msgspec.json.encode(self, order="sorted") + b"\n")
        trees = {version.tree: Entry(FOLDER, version.tree) for version in self.versions}
        folder = table.objects.add_tree(trees | {FILE_NAME: Entry(FILE, blob)})
        return table.with_root({FOLDER_NAME: Entry(FOLDER, folder)})

    def seen_on(self, remote: str) -> list[Version]:
        """Oldest first. There are several only while the remote lacks something it once had."""
        return [one for one in self.versions if one.remote == remote and not one.offered_by]

    def see(self, remote: str, now: Version | None) -> None:
        """Note what the remote holds, and forget the versions and offers that this overtakes."""
        tip, clock = (now.commit, now.clock) if now else (None, {})
        rewound = any(not one.is_in(clock) for one in self.seen_on(remote))

        def matters(one: Version) -> bool:
            if one.remote != remote:
                return True
            return not covers(clock, one.clock) and (rewound or one.onto == tip)

        # Seeing the same again must leave the shared versions as they are, order included.
        if now not in self.versions or any(not matters(v) for v in self.versions if v != now):
            self.versions = [*filter(matters, self.versions), *([now] if now else [])]
        self.clock = join(self.clock, clock)

    def tick(self, repository: Repository) -> Clock:
        """The clock of our next push."""
        folder = repository.common_dir
        where = os.fsencode(f"{os.uname().nodename} {folder} {folder.stat().st_ino}")
        if self.place != (place := hashlib.sha256(where).hexdigest()[:16]):
            self.replica, self.place = secrets.token_hex(8), place
        count, _ = self.clock.get(self.replica, NEVER)
        self.clock = {**self.clock, self.replica: (count + 1, secrets.token_hex(4))}
        return self.clock

    def base(self, clock: Clock, merger: Merger[Any], far: Objects, tip: str | None) -> Table:
        """All that both we and a version with this clock have taken in. `far` holds `tip`."""
        newest: list[Base] = []
        for found in self._bases(clock, merger.objects, far, tip):
            if not any(covers(one.clock, found.clock) for one in newest):
                newest = [one for one in newest if not covers(found.clock, one.clock)] + [found]
        if not newest:
            return Table(merger.objects)
        (known, state), *others = newest
        for other in others:
            older = self.base(meet(known, other.clock), merger, far, tip)
            state, _ = merger.merge(older, state, other.table)
            known = join(known, other.clock)
        return state

    def _bases(
        self, clock: Clock, objects: Objects, far: Objects, tip: str | None
    ) -> Iterator[Base]:
        shared, near = meet(clock, self.clock), Table(objects)
        included = [one for one in self.versions if one.is_in(clock)]
        for version in included:
            yield Base(version.clock, near := Table(objects, version.tree))
        if not shared or any(covers(one.clock, shared) for one in included):
            return
        for version in self.versions:
            if version not in included and not version.offered_by:
                # git may have collected a history that its remote no longer has.
                with suppress(Damaged):
                    latest = Table(objects, version.tree)
                    yield from newest_within(shared, objects, version.commit, latest)
        if tip:
            with suppress(Damaged):
                yield from newest_within(shared, far, tip, near)
