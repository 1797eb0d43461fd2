"""What a call to a program costs beyond its prompt, as recent calls have shown.

A user's instructions, skills and model can make that several times what the program starts with.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from jouet.caller import Caller
from jouet.locks import Busy, locked
from jouet.records import Record
from jouet.work import stored
from jouet.work.kinds import Deferred
from jouet.work.queue import Period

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
        self._path = stored.folder(caller) / "overheads.json"

    def expected(self) -> int:
        return round(MARGIN * max((call.tokens for call in self._recent()), default=0))

    def note(self, tokens: int) -> None:
        call = Seen(tokens, Period(self._clock(), KEPT_SECONDS))
        with locked(self._path.with_suffix(".lock"), stored.PATIENCE_SECONDS):
            calls = [*self._recent(), call][-CALLS_KEPT:]
            stored.write(self._path, self._read() | {self._program: calls})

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
        return stored.read(self._path, dict[str, list[Seen]]) or {}
