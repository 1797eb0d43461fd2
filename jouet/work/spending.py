"""The tokens that runners have spent on each local day."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from jouet.caller import Caller
from jouet.locks import locked
from jouet.records import Record
from jouet.settings import WORK_DAILY_TOKENS
from jouet.work import stored

DAYS_KEPT = 31


class Reservation(Record, frozen=True):
    """Tokens that count as spent until they are settled, and for good if the runner is killed."""

    day: str
    tokens: int


class Spending:
    def __init__(self, caller: Caller) -> None:
        self.cap: int = caller.settings[WORK_DAILY_TOKENS]
        self._clock = caller.clock
        self._path = stored.folder(caller) / "spending.json"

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
