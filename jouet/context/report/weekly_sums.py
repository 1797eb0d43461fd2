"""Add measured sessions up by week."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.text import unicode
from jouet.context import measuring
from jouet.context.measuring import Day, Measured
from jouet.context.prices import Cost, Prices, provider
from jouet.context.report.weeks import REPLY, REST, Report, Week, add
from jouet.sessions import catalog, store

NAMELESS = "(unnamed model)"


def make(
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
    sessions = measuring.sessions(
        caller,
        since=since,
        until=end,
        project=project,
        progress=progress,
        unreadable=unread.append,
        consulted=consulted,
    )
    sums = by_week(sessions, prices, first, weeks)
    models = sorted({model for week in sums for model in week.models})
    unmeasured = sum(not one.days and not one.parent for one in sessions)
    return Report(
        sums,
        until,
        datetime.fromtimestamp(caller.clock(), UTC),
        prices.checked,
        sessions=len({one.parent or one.id for one in sessions if one.days}),
        project=unicode(project) if project else None,
        providers={model: provider(model) for model in models},
        unpriced=tuple(model for model in models if not prices.of(model)),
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
    cost = prices.cost(day.model, day.tokens, day.cache_write_1h)
    week.prompts += day.prompts
    week.priced_prompts += day.prompts if cost else 0
    add(week.models, day.model or NAMELESS, day.tokens.total, cost.total if cost else None)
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
    advice = f"No prompts from {first} to {until}. `{command} --until {outside[-1]}` shows some"
    if dates[-1] > until:
        return advice + "."
    return f"{advice}, and `--weeks {(monday(until) - monday(dates[0])).days // 7 + 1}` all."
