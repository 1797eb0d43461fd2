"""The sums that a report is made of. Every figure that is shown is a ratio of two of them."""

from __future__ import annotations

from datetime import date

from msgspec import Struct, field

from jouet.records import Moment, Record


class Amount(Struct, gc=False):
    tokens: int = 0
    dollars: float = 0
    """Of those tokens whose model has a price."""


class Week(Struct):
    """`parts`, `models` and `types` each add up to the same."""

    start: date
    """A Monday."""
    prompts: int = 0
    priced_prompts: int = 0
    parts: dict[str, Amount] = field(default_factory=dict)
    models: dict[str, Amount] = field(default_factory=dict)
    types: dict[str, Amount] = field(default_factory=dict)


class Report(Record, frozen=True):
    weeks: list[Week]
    """The oldest first."""
    until: date
    made_at: Moment
    priced_on: date
    sessions: int = 0
    project: str | None = None
    providers: dict[str, str] = {}
    """Whose each model is."""
    unpriced: tuple[str, ...] = ()
    advice: str = ""
    """With no session in the window, how to see some."""
