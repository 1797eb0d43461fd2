"""Add measured sessions up into the weekly sums that a report is made of.

Every figure that is shown is a ratio of two of them.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from msgspec import Struct, field

from jouet.agents.transcript import Header
from jouet.base.caller import Caller
from jouet.base.records import Moment, Record
from jouet.base.text import unicode
from jouet.context import measuring
from jouet.context.clearing.usage import Totals
from jouet.context.compression.sizes import Sizes
from jouet.context.measuring import Day, Measured
from jouet.context.prices import Cost, Prices, provider
from jouet.context.waste import unpriced
from jouet.sessions import catalog, store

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
    subagents: int = 0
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
    proxy: list[Totals] = field(default_factory=list)
    """What the proxy cleared in these weeks. It is of every repository, as `compressed` is."""
    compressed: list[Sizes] = field(default_factory=list)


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


NAMELESS = "(unnamed model)"


def add_up(
    caller: Caller,
    project: Path | None,
    weeks: int,
    until: date,
    progress: store.Progress,
    consulted: Callable[[Path], object],
) -> Report:
    prices = Prices(caller)
    first = monday(until) - timedelta(weeks=weeks - 1)
    since, end = midnight(first), midnight(until + timedelta(days=1))
    unread: list[str] = []
    active: list[Header] = []
    sessions = measuring.sessions(
        caller,
        since=since,
        until=end,
        project=project,
        progress=progress,
        unreadable=unread.append,
        consulted=consulted,
        active=active.append,
    )
    sums = by_week(sessions, prices, first, weeks)
    models = sorted({model for week in sums for model in week.models})
    unmeasured = sum(not one.days and not one.parent for one in sessions)
    counted = catalog.Headcount.of(active)
    return Report(
        sums,
        until,
        datetime.fromtimestamp(caller.clock(), UTC),
        prices.checked,
        sessions=counted.sessions,
        subagents=counted.subagents,
        project=unicode(project) if project else None,
        providers={model: provider(model) for model in models},
        unpriced=tuple(sorted(model or NAMELESS for model in unpriced(sessions, prices))),
        advice="" if models else _advice(caller, project, first, until),
        unmeasured=unmeasured,
        unread=tuple(map(unicode, unread)),
        calibration=measuring.calibration(caller),
    )


def by_week(sessions: list[Measured], prices: Prices, first: date, weeks: int) -> list[Week]:
    sums = [Week(first + timedelta(weeks=number)) for number in range(weeks)]
    for session in sessions:
        for day in session.days:
            if 0 <= (number := (day.date - first).days // 7) < weeks:
                _add_day(sums[number], day, prices)
    return sums


def monday(day: date) -> date:
    return day - timedelta(days=day.weekday())


def midnight(day: date) -> float:
    return datetime.combine(day, time()).timestamp()


def _add_day(week: Week, day: Day, prices: Prices) -> None:
    cost = day.cost(prices)
    week.prompts += day.prompts
    week.priced_prompts += day.prompts if cost else 0
    add(week.models, day.label or NAMELESS, day.tokens.total, cost.total if cost else None)
    for kind in Cost._fields:
        add(week.types, kind, getattr(day.tokens, kind), getattr(cost, kind) if cost else None)
    for cause, tokens in day.rewrites.items():
        week.rewrites[cause] = week.rewrites.get(cause, 0) + tokens

    read = day.tokens.total - day.tokens.output
    parts = Counter[str]()
    for carried in day.carried:
        parts[carried.kind] += carried.tokens
    parts[REST] = read - parts.total()
    for part, tokens in parts.items():
        add(week.parts, part, tokens, cost.of_input * tokens / (read or 1) if cost else None)
    add(week.parts, REPLY, day.tokens.output, cost.output if cost else None)


def _advice(caller: Caller, project: Path | None, first: date, until: date) -> str:
    dates = catalog.start_dates(caller, project)
    if not dates and project and catalog.start_dates(caller, None):
        return f"No session ran in {unicode(project)}. `jouet report` alone shows the others."
    if not dates:
        return measuring.NO_SESSIONS
    outside = [day for day in dates if not first <= day <= until]
    if not outside:
        return measuring.NO_USAGE
    command = "jouet report" + (" --project DIR" if project else "")
    advice = f"No model calls from {first} to {until}. `{command} --until {outside[-1]}` shows some"
    if dates[-1] > until:
        return advice + "."
    return f"{advice}, and `--weeks {(monday(until) - monday(dates[0])).days // 7 + 1}` all."
