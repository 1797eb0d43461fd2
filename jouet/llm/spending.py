"""Count the tokens that the runner has spent each day, and what a call costs beyond its prompt."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import datetime
from pathlib import Path

import msgspec

from jouet.base.caller import Caller
from jouet.base.journal import Journal
from jouet.base.locks import Busy, locked
from jouet.base.places import Worktree
from jouet.base.records import Record
from jouet.base.settings import WORK_DAILY_TOKENS
from jouet.llm import queue
from jouet.llm.kinds import Deferred
from jouet.llm.queue import Item, Period

# What a call to a program costs beyond its prompt, as recent calls have shown.
#
# A user's instructions, skills and model can make that several times what the program starts with.

CALLS_KEPT = 20
KEPT_SECONDS = 7 * 86_400  # Or one call that was dearer than the cap would prevent all others.
MARGIN = 1.25
FIRST_CALL_SECONDS = 240  # With the longest call, it has to fit in a lease.


class Seen(Record, frozen=True):
    tokens: int
    counts: Period


class Overheads:
    def __init__(self, caller: Caller, program: str) -> None:
        self._clock = caller.clock
        self._program = program
        self._path = queue.folder(caller) / "overheads.json"

    def expected(self) -> int:
        return round(MARGIN * max((call.tokens for call in self._recent()), default=0))

    def note(self, tokens: int) -> None:
        call = Seen(tokens, Period(self._clock(), KEPT_SECONDS))
        with locked(self._path.with_suffix(".lock"), queue.PATIENCE_SECONDS):
            calls = [*self._recent(), call][-CALLS_KEPT:]
            queue.write(self._path, self._read() | {self._program: calls})

    @contextmanager
    def alone_until_known(self) -> Iterator[None]:
        """Parallel first calls would each pass their reservation by the same unknown amount."""
        with ExitStack() as turn:
            if not self._recent():
                try:
                    turn.enter_context(locked(self._path.with_suffix(".first"), FIRST_CALL_SECONDS))
                except Busy:
                    raise Deferred(f"another runner still waits for {self._program}") from None
            if self._recent():
                turn.close()
            yield

    def _recent(self) -> list[Seen]:
        calls = self._read().get(self._program, [])
        return [call for call in calls if call.counts.covers(self._clock())]

    def _read(self) -> dict[str, list[Seen]]:
        return queue.read(self._path, dict[str, list[Seen]]) or {}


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
        self._path = queue.folder(caller) / "spending.json"
        self.calls = Journal(queue.folder(caller) / "calls", SEGMENT_BYTES, SEGMENTS_KEPT)

    def today(self) -> int:
        return self._read().get(self._day(), 0)

    def reserve(self, tokens: int, spare: int = 0) -> Reservation | None:
        """None if they don't fit under today's cap, with `spare` more left over."""
        with self._changing() as days:
            day = self._day()
            if days.get(day, 0) + tokens + spare > self.cap:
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
        return queue.read(self._path, dict[str, int]) or {}

    @contextmanager
    def _changing(self) -> Iterator[dict[str, int]]:
        with locked(self._path.with_suffix(".lock"), queue.PATIENCE_SECONDS):
            days = self._read()
            yield days
            # By last use, not by date, so that today is kept even if the clock was once ahead.
            queue.write(self._path, dict(list(days.items())[-DAYS_KEPT:]))
