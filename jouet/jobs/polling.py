"""Looking again and again, until something has happened or the time is up."""

from __future__ import annotations

import time
from collections.abc import Callable

from jouet.errors import TimedOut

GROWTH = 1.5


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
