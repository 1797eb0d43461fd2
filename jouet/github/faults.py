"""The failures of GitHub that a caller may want to tell apart."""

from __future__ import annotations

import math

from jouet.errors import Remote


class Transient(Remote):
    """The same request may succeed after `wait` seconds."""

    wait = 0.0


class RateLimited(Transient):
    def __init__(self, host: str, wait: float) -> None:
        super().__init__(f"{host}'s rate limit is reached: try again in {math.ceil(wait)} s")
        self.wait = wait


class Slow(Transient):
    """Not `TimedOut`, whose exit code tells of a `--timeout` that the user gave."""

    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(
            f"{host} gave no answer in {seconds:g} s", hint="JOUET_GITHUB_TIMEOUT_MS sets the limit"
        )


class Garbled(Remote):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} sent something other than the GraphQL answer asked for")
