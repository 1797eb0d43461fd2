"""Implement `jouet report`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated

import typer

from jouet.base import text as words
from jouet.base.errors import Usage
from jouet.base.text import count
from jouet.cli import here
from jouet.cli.output import Table, progress, show
from jouet.cli.session_options import Project, scope
from jouet.context import report as reports
from jouet.context import spending
from jouet.context.report import WEEKS, Line, Report, View, thresholds
from jouet.context.spending import By, Split

LABEL_WIDTH = 22
GAP = 2


def report(
    total: Annotated[bool, typer.Option("--total", help="Sums, and not per model call.")] = False,
    share: Annotated[bool, typer.Option("--share", help="Each line's share of its week.")] = False,
    tokens: Annotated[bool, typer.Option("--tokens", help="Tokens, and not dollars.")] = False,
    weeks: Annotated[int, typer.Option(metavar="N", help="How many weeks.")] = WEEKS,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day, if it is not today.")
    ] = None,
    project: Project = None,
    by: Annotated[By | None, typer.Option(help="Sums for each of these, and not by week.")] = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Add it all up again.")] = False,
) -> None:
    """Show what your model calls cost, week by week: by part, by model and by token type."""
    last = None if until is None else _day(until)
    if by:
        if share:
            raise Usage("--share doesn't go with --by, whose rows have their shares already")
        split = spending.split(
            here.caller(), by, weeks=weeks, until=last, project=project, progress=progress
        )
        show(split, *_split(split, in_tokens=tokens), scope(project), keep="rows")
    found = reports.current(
        here.caller(),
        project=project,
        weeks=weeks,
        until=last,
        refresh=refresh,
        progress=progress,
    )
    view = reports.view(found, total=total, share=share, tokens=tokens)
    judged = [] if view.in_tokens else thresholds.judge(here.caller(), found)
    data = {"report": found, "view": view, "thresholds": judged}
    if view.advice:
        show(data, view.advice)
    show(data, *_page(found, view, judged), scope(project))


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Usage(f"`{text}` is not a date", hint="give one such as 2026-01-31") from None


def _split(found: Split, *, in_tokens: bool) -> Iterator[str | Table]:
    total, period = found.total, f"from {found.since} to {found.until}"
    if not found.rows:
        yield f"No model calls {period}. `--weeks` and `--until` choose other dates."
        return
    yield f"By {found.by}, {period}, at list prices:"
    rows = []
    for row in (*found.rows, total):
        part = row.tokens / (total.tokens or 1)
        if total.dollars and not in_tokens:
            part = (row.dollars or 0) / total.dollars
        cost = "" if row.dollars is None else words.dollars(row.dollars)
        figures = cost, words.share(part), words.tokens(row.tokens), row.model_calls
        rows.append([row.key or "(not recorded)", *figures, row.title or row.project])
    about = {"session": "title", "branch": "project"}.get(found.by, "")
    first = "id" if found.by == "session" else found.by
    yield Table((first, "cost", "share", "tokens", "calls", about), rows)
    if total.unpriced_calls:
        yield f"The dollars leave out {count(total.unpriced_calls, 'model call')} with no price."
    if found.unread:
        yield f"Left out: {count(len(found.unread), 'unreadable file')}. See `jouet audit`."


def _page(found: Report, view: View, judged: list[thresholds.Judged]) -> Iterator[str | Table]:
    yield view.spent
    mixed = "; tok is tokens of a model with no price" * bool(found.unpriced and not view.in_tokens)
    yield f"\n{view.title} (~ is estimated{mixed})"
    across = _weeks_across(view)
    long = len(found.weeks) > across
    used = [number for number, week in enumerate(found.weeks) if week.prompts]
    shown = used if long else list(range(min(used, default=0), len(found.weeks)))
    blocks = [shown[at : at + across] for at in range(0, len(shown), across)]
    blocks[-1].append(len(found.weeks))
    for block in blocks:
        yield f"\n## From {found.weeks[block[0]].start}" if long else " "
        yield _table(view, block)
    if judged:
        yield "\nAgainst the thresholds"
        rows = [each.cells() for each in judged]
        head = [] if sys.stdout.isatty() else [thresholds.COLUMNS]
        yield Table(thresholds.COLUMNS, [*head, *rows])
    empty = len(found.weeks) - len(shown)
    left_out = [f"Not shown: {count(empty, 'week')} with no model calls."] if empty else []
    yield "\n".join(["", *view.notes, *left_out])


def _weeks_across(view: View) -> int:
    """As many as fit beside the labels and the last column, so that no figure is folded."""
    if not sys.stdout.isatty():
        return WEEKS
    cell = _cell_width(_grid(view, range(len(view.columns)))) + 1
    return max((shutil.get_terminal_size().columns - LABEL_WIDTH) // cell - 1, 1)


def _table(view: View, columns: Sequence[int]) -> Table:
    grid = _grid(view, columns)
    if not sys.stdout.isatty():
        return Table(grid[0], grid)
    head, *lines = _laid_out(grid, shutil.get_terminal_size().columns)
    return Table([head], [[line] for line in lines])


def _grid(view: View, columns: Sequence[int]) -> list[list[str]]:
    rows = [["Week of", *(view.columns[at] for at in columns)], *_rows(view.prompts, columns)]
    for table in view.tables:
        rows += [[], [table.title]]
        for line in [*table.lines, table.total]:
            rows += _rows(line, columns, "  ")
    return rows


def _laid_out(grid: list[list[str]], width: int) -> Iterator[str]:
    """The gaps narrow before the weeks are split, and a long label gets a line of its own."""
    across = len(grid[0]) - 1
    cell = min(_cell_width(grid) + GAP, max((width - LABEL_WIDTH) // across, _cell_width(grid) + 1))
    room = max(min(max(len(row[0]) for row in grid if row), width - cell * across), 0)
    for label, *cells in (row or [""] for row in grid):
        if len(label) > room:
            yield label
            label = ""
        yield label.ljust(room) + "".join(_narrow(text).rjust(cell) for text in cells)


def _cell_width(grid: list[list[str]]) -> int:
    return max(len(_narrow(cell)) for row in grid for cell in row[1:])


def _narrow(cell: str) -> str:
    """The smallest figure would otherwise be the widest, and six weeks would miss 80 columns."""
    return cell.replace("<$0.", "<$.")


def _rows(line: Line, columns: Sequence[int], indent: str = "") -> Iterator[list[str]]:
    cells = [line.cells[at] for at in columns]
    if any(cell.text for cell in cells):
        yield [indent + line.label + " ~" * line.estimated, *(cell.text for cell in cells)]
    for inner in line.inside:
        yield from _rows(inner, columns, indent + "  ")
