"""Looking again and again, until something has happened or the time is up."""

from __future__ import annotations

import time
from collections.abc import Callable

from jouet import durations
from jouet.errors import TimedOut

GROWTH = 1.5
LONGEST_DAYS = 30
A_TIMEOUT = f"seconds or a duration such as 5m, up to {LONGEST_DAYS}d"


class Patience:
    def __init__(
        self,
        seconds: float,
        clock: Callable[[], float] = time.monotonic,
        sleep: Callable[[float], object] = time.sleep,
    ) -> None:
        self.seconds = seconds
        self._clock = clock
        self._sleep = sleep
        self._start = clock()
        self._pause = 0.0

    @classmethod
    def of(cls, timeout: str | float) -> Patience | None:
        """None unless it is what `A_TIMEOUT` describes."""
        seconds = durations.seconds(timeout) if isinstance(timeout, str) else timeout
        if seconds is None or not 0 <= seconds <= LONGEST_DAYS * durations.UNITS["d"]:
            return None
        return cls(seconds)

    @property
    def spent(self) -> float:
        return self._clock() - self._start

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def pause(self, state: str, shortest: float = 0.02, longest: float = 0.25) -> None:
        """Sleep a little longer than last time. If the time is up, raise with `state`."""
        if (left := self.left) <= 0:
            raise TimedOut(f"timed out after {self.seconds:g} s: {state}")
        self._pause = min(max(self._pause * GROWTH, shortest), longest)
        self._sleep(min(self._pause, left))
