"""`jouet report`, with a chart for each of its tables."""

from __future__ import annotations

from collections.abc import Callable
from datetime import date, timedelta

from jouet import figures
from jouet.context import report
from jouet.context.report import Line, Report, Table, View, viewing
from jouet.context.report.weeks import REPLY
from jouet.errors import Usage
from jouet.text import count
from jouet.ui import charts, fields, refreshing
from jouet.ui.visit import Page, Route, Visit

WINDOWS = (report.WEEKS, 12, 26, 52)
ORDERS = {"parts": [*viewing.PARTS, "other", REPLY], "types": list(viewing.TYPES)}


def show(visit: Visit) -> Page:
    caller, scope = visit.caller, fields.scope(visit, widest=True)
    project = caller.worktree.root if caller.worktree and scope == "here" else None
    weeks, until = fields.number(visit, "weeks", report.WEEKS), _until(visit)
    modes = {mode: bool(visit.text(mode)) for mode in ("total", "share", "tokens")}
    found = refreshing.latest(
        visit,
        lambda: report.kept(caller, project=project, weeks=weeks, until=until),
        lambda: report.current(caller, project=project, weeks=weeks, until=until),
    )
    query = {mode: 1 if on else None for mode, on in modes.items()}
    context = {
        "query": query | {"scope": scope, "weeks": weeks, "until": until},
        "windows": [(n, count(n, "week")) for n in sorted({*WINDOWS, weeks})],
        "fresh": refreshing.is_refresh(visit),
        "found": found,
    }
    if found is None:
        return Page("report.html", context)
    view, columns = report.view(found, **modes), _columns(found)
    later = found.until + timedelta(weeks=weeks)
    shown = {
        "view": view,
        "columns": columns,
        "labels": [view.columns[at] for at in columns],
        "charts": _charts(found, view, _axis(share=modes["share"], tokens=modes["tokens"])),
        "whole": lambda **modes: report.view(found, **modes).tables[0].total.cells[-1].text,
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


def _charts(
    found: Report, view: View, axis: Callable[[float], str]
) -> dict[str, charts.Chart | None]:
    # A model keeps its colour whichever figures are shown.
    by_tokens = report.view(found, total=True, tokens=True).tables
    models = [line for table in by_tokens if table.key == "models" for line in _drawn(table)]
    models.sort(key=lambda line: -(line.cells[-1].value or 0))
    orders = ORDERS | {"models": [line.key for line in models]}
    return {
        table.key: charts.stacked(_drawn(table), view.columns[:-1], orders[table.key], axis)
        for table in view.tables
    }


def _drawn(table: Table) -> list[Line]:
    if table.key == "models":
        return [model for provider in table.lines for model in provider.inside]
    return table.lines


def _axis(*, share: bool, tokens: bool) -> Callable[[float], str]:
    if share:
        return figures.share
    if tokens:
        return lambda mark: figures.tokens(mark).replace(".0", "")
    return _dollars


def _dollars(mark: float) -> str:
    """Without the zeros that would crowd an axis: $20, $0.20 and $0.005."""
    whole, _, places = f"${mark:,.6f}".rstrip("0").partition(".")
    return f"{whole}.{places:0<2}" if places else whole


ROUTES = (Route("GET", "", show),)
