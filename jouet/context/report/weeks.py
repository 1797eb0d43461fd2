"""Define the weekly sums that a report is made of.

Every figure that is shown is a ratio of two of them.
"""

from __future__ import annotations

from collections.abc import Iterable
from datetime import date

from msgspec import Struct, field

from jouet.base.records import Moment, Record

REST = "rest"
"""The part of the input that no other part accounts for."""
REPLY = "reply"
"""The part that the model wrote."""


class Amount(Struct, gc=False):
    tokens: int = 0
    dollars: float | None = None
    """Of those tokens whose model has a price. None if none has."""

    def add(self, tokens: int, dollars: float | None) -> None:
        self.tokens += tokens
        if dollars is not None:
            self.dollars = (self.dollars or 0) + dollars

    @classmethod
    def of(cls, amounts: Iterable[Amount]) -> Amount:
        whole = cls()
        for amount in amounts:
            whole.add(amount.tokens, amount.dollars)
        return whole


class Week(Struct):
    """`parts`, `models` and `types` each add up to the same."""

    start: date
    """A Monday."""
    prompts: int = 0
    priced_prompts: int = 0
    parts: dict[str, Amount] = field(default_factory=dict)
    models: dict[str, Amount] = field(default_factory=dict)
    types: dict[str, Amount] = field(default_factory=dict)
    rewrites: dict[str, int] = field(default_factory=dict)
    """The tokens written to the cache, by cause."""

    @property
    def total(self) -> Amount:
        return Amount.of(self.types.values())


class Report(Record, frozen=True):
    weeks: list[Week]
    """The oldest first."""
    until: date
    made_at: Moment
    priced_on: date
    sessions: int = 0
    project: str | None = None
    providers: dict[str, str] = field(default_factory=dict)
    """Whose each model is."""
    unpriced: tuple[str, ...] = ()
    advice: str = ""
    """With no session in the window, how to see some."""
    unmeasured: int = 0
    """Sessions that are left out because they record no usage."""
    unread: tuple[str, ...] = ()
    """Transcripts that are left out, and why."""
    calibration: dict[str, float] = field(default_factory=dict)
    """By provider, the tokens that an estimate makes of four characters."""


def add(sums: dict[str, Amount], key: str, tokens: int, dollars: float | None) -> None:
    if tokens:
        if key not in sums:
            sums[key] = Amount()
        sums[key].add(tokens, dollars)


def together(weeks: list[Week]) -> Week:
    whole = Week(weeks[0].start)
    for week in weeks:
        whole.prompts += week.prompts
        whole.priced_prompts += week.priced_prompts
        pairs = (whole.parts, week.parts), (whole.models, week.models), (whole.types, week.types)
        for sums, more in pairs:
            for key, amount in more.items():
                add(sums, key, amount.tokens, amount.dollars)
    return whole
