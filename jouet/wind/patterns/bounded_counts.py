"""Count within bounds, so that the tally stays small however long the ledger grows."""

from __future__ import annotations

from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct

from jouet.ledger import Entry

MIN_SESSIONS = 2
RECENT_SESSIONS = 20
MAX_SHAPES = 8

V = TypeVar("V")


class Evidence(Struct, omit_defaults=True):
    """How often something happened, in how many sessions, and in which shapes."""

    count: int = 0
    sessions: int = 0
    recent: dict[str, bool] = {}
    """The last sessions that had it. One that comes back after all of these counts again."""
    shapes: dict[str, int] = {}

    def add(self, entry: Entry, shape: str) -> None:
        self.count += 1
        if entry.session:
            self.sessions += entry.session not in self.recent
            put(self.recent, entry.session, True, RECENT_SESSIONS)
        if shape not in self.shapes and len(self.shapes) >= MAX_SHAPES:
            del self.shapes[self.commonest()[-1]]
        self.shapes[shape] = self.shapes.get(shape, 0) + 1

    def reaches(self, count: int) -> bool:
        return self.count >= count and self.sessions >= MIN_SESSIONS

    def commonest(self) -> tuple[str, ...]:
        return tuple(sorted(self.shapes, key=lambda shape: -self.shapes[shape]))

    def __str__(self) -> str:
        return f"{self.count} times in {self.sessions} sessions"


def put(table: dict[str, V], key: str, row: V, limit: int) -> V:
    """Past `limit`, the row that was put longest ago is dropped."""
    table.pop(key, None)
    table[key] = row
    if len(table) > limit:
        del table[next(iter(table))]
    return row


def touch(table: dict[str, V], key: str, new: Callable[[], V], limit: int) -> V:
    """The row of that key, made if need be, and now the last to be dropped."""
    return put(table, key, table[key] if key in table else new(), limit)
