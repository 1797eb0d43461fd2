"""Name the refs that a sync uses here and on the remote."""

from __future__ import annotations

import os
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from gitstate import refs
from gitstate.private_store import PrivateStore
from gitstate.remote import Remote

SNAPSHOTS = "snapshots"
RESERVED = ("sync", SNAPSHOTS)
DELETED = "sync/deleted"  # A collection of the ids of deleted snapshots.
HELD = "sync/held"  # A ref for each shared snapshot that has been here, to notice when it goes.


class Route(NamedTuple):
    remote: Remote
    here: str
    there: str
    wanted: Callable[[str], bool]
    may_push_snapshot: Callable[[str], bool] | None
    withhold: Callable[[Any], str | None] | None = None

    @property
    def key(self) -> str:
        return route_key(self.remote, self.there)

    def bookmark(self, name: str) -> str:
        return f"{self.here}/sync/{self.key}/{name}"


class Bookmark(NamedTuple):
    """A commit whose parent is the remote's tip, which keeps what was fetched.

    Its message names the local tip that had nothing to exchange with that one, without
    keeping it alive.
    """

    id: str | None = None
    theirs: str | None = None
    settled: str | None = None


class Survey(NamedTuple):
    """The refs on both sides, by the rest of their names. Taking one costs one git process."""

    route: Route
    ours: dict[str, str]
    theirs: dict[str, str]
    bookmarks: dict[str, Bookmark]

    @classmethod
    def take(cls, route: Route, listing: Mapping[str, str]) -> Survey:
        fields = "--format=%(refname) %(objectname) %(parent)%00%(subject)"
        listed = route.remote.repository.git("for-each-ref", fields, f"{route.here}/")
        local, marks = {}, {}
        for line in os.fsdecode(listed).split("\n")[:-1]:
            head, _, subject = line.partition("\0")
            ref, id, parent = head.split(" ", 2)
            local[ref] = id
            if ref.startswith(prefix := route.bookmark("")):
                marks[ref.removeprefix(prefix)] = Bookmark(id, parent or None, subject)
        ours, repository = below(local, route.here), route.remote.repository
        if repository.private:
            shared = (f"{SNAPSHOTS}/", f"{HELD}/")
            ours = {name: id for name, id in ours.items() if not name.startswith(shared)}
            ours |= refs.on_disk(PrivateStore(repository).repository, route.here)
        return cls(route, ours, below(listing, route.there), marks)

    def collections(self) -> list[str]:
        names = sorted(self.ours.keys() | self.theirs.keys())
        return [name for name in names if is_collection(name) and self.route.wanted(name)]

    def is_settled(self, name: str) -> bool:
        mark = self.bookmarks.get(name, Bookmark())
        return (mark.theirs, mark.settled) == (self.theirs.get(name), self.ours.get(name))

    def snapshots_are_settled(self) -> bool:
        if (may_push := self.route.may_push_snapshot) is None:
            return True
        ours, theirs = below(self.ours, SNAPSHOTS), below(self.theirs, SNAPSHOTS)
        return (
            self.is_settled(DELETED)
            and theirs.items() <= ours.items()
            and theirs.keys() <= below(self.ours, HELD).keys() <= ours.keys()
            and not any(map(may_push, ours.keys() - theirs.keys()))
        )


def route_key(remote: Remote, there: str) -> str:
    return f"{zlib.crc32(os.fsencode(f'{remote.name} {there}')):08x}"


def is_collection(name: str) -> bool:
    return "/" not in name and name not in RESERVED


def below(names: Mapping[str, str], namespace: str) -> dict[str, str]:
    prefix = f"{namespace}/"
    return {ref.removeprefix(prefix): id for ref, id in names.items() if ref.startswith(prefix)}
