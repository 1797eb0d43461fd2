"""The tokens that runners have spent on each local day, and on what."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from jouet.caller import Caller
from jouet.journal import Journal
from jouet.locks import locked
from jouet.places import Worktree
from jouet.records import Record
from jouet.settings import WORK_DAILY_TOKENS
from jouet.work import stored
from jouet.work.queue import Item

DAYS_KEPT = 31
SEGMENT_BYTES = 1 << 20
SEGMENTS_KEPT = 4


class Reservation(Record, frozen=True):
    """Tokens that count as spent until they are settled, and for good if the runner is killed."""

    day: str
    tokens: int


class Call(Record, frozen=True):
    at: float
    kind: str
    repository: str
    tokens: int


class Spending:
    def __init__(self, caller: Caller) -> None:
        self.cap: int = caller.settings[WORK_DAILY_TOKENS]
        self._clock = caller.clock
        self._path = stored.folder(caller) / "spending.json"
        self.calls = Journal(stored.folder(caller) / "calls", SEGMENT_BYTES, SEGMENTS_KEPT)

    def today(self) -> int:
        return self._read().get(self._day(), 0)

    def reserve(self, tokens: int) -> Reservation | None:
        """None if they don't fit under today's cap."""
        with self._changing() as days:
            day = self._day()
            if days.get(day, 0) + tokens > self.cap:
                return None
            days[day] = days.pop(day, 0) + tokens
        return Reservation(day, tokens)

    def settle(self, reservation: Reservation, used: int) -> None:
        with self._changing() as days:
            others = max(days.get(reservation.day, 0) - reservation.tokens, 0)
            days[reservation.day] = others + used

    def attribute(self, item: Item, used: int) -> None:
        """By the repository's git folder, which outlives a worktree. The cap doesn't rest on it."""
        if worktree := item.project and Worktree.around(Path(item.project)):
            call = Call(self._clock(), item.kind, str(worktree.common_dir.resolve()), used)
            with suppress(OSError):
                self.calls.append(msgspec.to_builtins(call))

    def _day(self) -> str:
        return datetime.fromtimestamp(self._clock()).astimezone().date().isoformat()

    def _read(self) -> dict[str, int]:
        return stored.read(self._path, dict[str, int]) or {}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, int]]:
        with locked(self._path.with_suffix(".lock"), stored.PATIENCE_SECONDS):
            days = self._read()
            yield days
            # By last use, not by date, so that today is kept even if the clock was once ahead.
            stored.write(self._path, dict(list(days.items())[-DAYS_KEPT:]))
