"""Track which pushes of each replica a version of a collection includes.

Unlike a commit's ancestry, it outlasts a compaction and means the same on every remote.
"""

from __future__ import annotations

from collections.abc import Mapping

import msgspec

from gitstate.errors import Damaged
from gitstate.layout import Table
from gitstate.objects import FILE, Entry

STAMP, PAST = "clock.json", "past.json"

Tick = tuple[int, str]
"""A replica's count of its pushes, and a random tag in case a copy of it counts alike."""
Clock = Mapping[str, Tick]
NEVER: Tick = (0, "")


def covers(later: Clock, earlier: Clock) -> bool:
    return all(later.get(replica, NEVER) >= tick for replica, tick in earlier.items())


def join(one: Clock, other: Clock) -> Clock:
    return {key: max(one.get(key, NEVER), other.get(key, NEVER)) for key in {*one, *other}}


def meet(one: Clock, other: Clock) -> Clock:
    return {key: min(one[key], other[key]) for key in one.keys() & other.keys()}


class Stamp(msgspec.Struct, frozen=True):
    clock: Clock = {}
    compactions: int = 0
    records: str | None = None
    """The tree that the clock was written for."""

    @classmethod
    def of(cls, table: Table) -> Stamp:
        stamp = cls()
        if entry := table.root.get(STAMP):
            try:
                stamp = msgspec.json.decode(table.objects.blob(entry.id), type=cls)
            except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                raise Damaged(f"its {STAMP} is damaged: {error}") from error
        if stamp.records == table.records_tree:
            return stamp
        # An edit with plain git counts as the only push of a replica that is named after it.
        by_hand = {(table.records_tree or "empty")[:16]: (1, "")}
        return cls(join(stamp.clock, by_hand), stamp.compactions, table.records_tree)

    def put_on(self, table: Table) -> Table:
        stamp = msgspec.structs.replace(self, records=table.records_tree)
        blob = table.objects.add_blob(msgspec.json.encode(stamp, order="sorted") + b"\n")
        return table.with_root({STAMP: Entry(FILE, blob)})
