"""Show `jouet report`, with a chart for each of its tables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from datetime import date, timedelta
from math import ceil, floor, log10
from typing import NamedTuple

from jouet.base import text
from jouet.base.errors import Usage
from jouet.base.text import count
from jouet.context import report
from jouet.context.report import Cell, Line, Report, Table, View, tables, thresholds
from jouet.context.report.weeks import REPLY
from jouet.sessions.catalog import Headcount
from jouet.ui import cost_tabs
from jouet.ui.request import Page, Route, Visit

# Where the bars of a stacked chart go. Lengths are percentages, so that text is never scaled.

COLOURS = 9
"""As many as charts.css has. Any further series share one grey."""
MOST_STEPS = 5
MOST_LABELS = 6
BAR_SHARE = 0.7


class Series(NamedTuple):
    line: Line
    colour: int | None


class Segment(NamedTuple):
    series: Series
    cell: Cell
    top: float
    height: float


class Bar(NamedTuple):
    week: str
    labelled: bool
    middle: float
    width: float
    segments: list[Segment]


class Chart(NamedTuple):
    series: list[Series]
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    """How far down each line of the grid is, and its label."""


def stacked(
    lines: Sequence[Line], weeks: Sequence[str], order: Sequence[str], label: Callable[[float], str]
) -> Chart | None:
    """`order` has every line's key, and settles its colour. None if no line has a figure."""
    places = sorted((order.index(line.key), line) for line in lines if line.cells[-1].value)
    series = [Series(line, place if place < COLOURS else None) for place, line in places]
    if not series:
        return None
    columns = [[(one, one.line.cells[at]) for one in series] for at in range(len(weeks))]
    marks = scale(max(sum(cell.value or 0 for _, cell in column) for column in columns))
    slot, every = 100 / len(weeks), ceil(len(weeks) / MOST_LABELS)
    bars = [
        Bar(week, at % every == every // 2, (at + 0.5) * slot, slot * BAR_SHARE, segments)
        for at, week in enumerate(weeks)
        for segments in [_stack(columns[at], marks[-1])]
    ]
    return Chart(series, bars, [(100 * (1 - mark / marks[-1]), label(mark)) for mark in marks])


def scale(highest: float) -> list[float]:
    """Round numbers from zero up to the first that reaches `highest`."""
    highest *= 1 - 1e-9  # Shares may add up to a hair more than one.
    power = 10.0 ** floor(log10(highest / MOST_STEPS))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * MOST_STEPS >= highest)
    return [step * n for n in range(ceil(highest / step) + 1)]


def _stack(column: list[tuple[Series, Cell]], ceiling: float) -> list[Segment]:
    top, segments = 100.0, []
    for series, cell in column:
        if cell.value:
            height = 100 * cell.value / ceiling
            top -= height
            segments.append(Segment(series, cell, max(top, 0), height))
    return segments


WINDOWS = (report.WEEKS, 12, 26, 52)
ORDERS = {"parts": [*tables.PARTS, "other", REPLY], "types": list(tables.TYPES)}


def show(visit: Visit) -> Page:
    caller, scope = visit.caller, cost_tabs.scope(visit, widest=True)
    project = caller.worktree.root if caller.worktree and scope == "here" else None
    weeks, until = cost_tabs.number(visit, "weeks", report.WEEKS), _until(visit)
    modes = {mode: bool(visit.text(mode)) for mode in ("total", "share", "tokens")}
    found = cost_tabs.latest(
        visit,
        lambda: report.kept(caller, project=project, weeks=weeks, until=until),
        lambda: report.current(caller, project=project, weeks=weeks, until=until),
    )
    query = {mode: 1 if on else None for mode, on in modes.items()}
    context = {
        "query": query | {"scope": scope, "weeks": weeks, "until": until},
        "windows": [(n, count(n, "week")) for n in sorted({*WINDOWS, weeks})],
        "fresh": cost_tabs.is_refresh(visit),
        "found": found,
    }
    if found is None:
        return Page("report.html", context)
    view, columns = report.view(found, **modes), _columns(found)
    later = found.until + timedelta(weeks=weeks)
    shown = {
        "view": view,
        "columns": columns,
        "judged": [] if view.in_tokens else thresholds.judge(caller, found),
        "threshold_columns": thresholds.COLUMNS,
        "labels": [view.columns[at] for at in columns],
        "charts": _charts(found, view, _axis(share=modes["share"], tokens=view.in_tokens)),
        "whole": lambda **modes: report.view(found, **modes).tables[0].total.cells[-1].text,
        "priced": any(week.priced_prompts for week in found.weeks),
        "whose": Headcount(found.sessions, found.subagents),
        "earlier": found.weeks[0].start - timedelta(days=1),
        "later": later if later < date.fromtimestamp(caller.clock()) else None,
    }
    return Page("report.html", context | shown)


def _until(visit: Visit) -> date | None:
    text = visit.text("until")
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise Usage(f"`{text}` is not a date", hint="give one such as 2026-01-31") from None


def _columns(found: Report) -> list[int]:
    """Which of a view's the tables show. In a long window, empty weeks would hide the others."""
    long = len(found.weeks) > report.WEEKS
    weeks = [at for at, week in enumerate(found.weeks) if week.prompts or not long]
    return [*weeks, len(found.weeks)]


def _charts(found: Report, view: View, axis: Callable[[float], str]) -> dict[str, Chart | None]:
    # A model keeps its colour whichever figures are shown.
    by_tokens = report.view(found, total=True, tokens=True).tables
    models = [line for table in by_tokens if table.key == "models" for line in _drawn(table)]
    models.sort(key=lambda line: -(line.cells[-1].value or 0))
    orders = ORDERS | {"models": [line.key for line in models]}
    return {
        table.key: stacked(_drawn(table), view.columns[:-1], orders[table.key], axis)
        for table in view.tables
    }


def _drawn(table: Table) -> list[Line]:
    if table.key == "models":
        return [model for provider in table.lines for model in provider.inside]
    return table.lines


def _axis(*, share: bool, tokens: bool) -> Callable[[float], str]:
    if share:
        return text.share
    if tokens:
        return lambda mark: text.tokens(mark).replace(".0", "")
    return _dollars


def _dollars(mark: float) -> str:
    """Without the zeros that would crowd an axis: $20, $0.20 and $0.005."""
    whole, _, places = f"${mark:,.6f}".rstrip("0").partition(".")
    return f"{whole}.{places:0<2}" if places else whole


ROUTES = (Route("GET", "", show),)
