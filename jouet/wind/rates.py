"""Whether something became rarer, from its counts before and after."""

from __future__ import annotations

from dataclasses import dataclass
from math import exp, lgamma, log
from typing import Literal

MIN_CALLS = 100
MIN_SESSIONS = 2
MIN_TO_SAY_NO_DROP = 10
CHANCE = 0.05
WORTHWHILE = 0.5  # A change is worth having if it leaves at most this much of the old rate.

Verdict = Literal["fell", "no drop", "too early to say", "can't tell"]


@dataclass(frozen=True, slots=True)
class Rate:
    occurrences: int
    calls: int
    sessions: int
    per_100_calls: float | None

    @classmethod
    def of(cls, occurrences: int, calls: int, sessions: int) -> Rate:
        per_100 = round(100 * occurrences / calls, 2) if calls else None
        return cls(occurrences, calls, sessions, per_100)

    def __str__(self) -> str:
        counts = f"({self.occurrences} of {self.calls})"
        return f"{self.per_100_calls:g} {counts}" if self.calls else "no calls"


def compare(before: Rate, after: Rate) -> Verdict:
    """An exact binomial test of how the occurrences divide between the two periods."""
    if after.calls < MIN_CALLS or after.sessions < MIN_SESSIONS:
        return "too early to say"
    if not before.occurrences:
        return "can't tell"
    total = before.occurrences + after.occurrences
    if _at_most(after.occurrences, total, after.calls / (before.calls + after.calls)) < CHANCE:
        return "fell"
    # Failing to show a fall is not enough: the counts must rule out a worthwhile one.
    share_before = before.calls / (before.calls + WORTHWHILE * after.calls)
    ruled_out = _at_most(before.occurrences, total, share_before) < CHANCE
    return (
        "no drop" if ruled_out and after.occurrences >= MIN_TO_SAY_NO_DROP else "too early to say"
    )


def _at_most(hits: int, tries: int, chance: float) -> float:
    def exactly(k: int) -> float:
        ways = lgamma(tries + 1) - lgamma(k + 1) - lgamma(tries - k + 1)
        return exp(ways + k * log(chance) + (tries - k) * log(1 - chance))

    return sum(map(exactly, range(hits + 1)))
