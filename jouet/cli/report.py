"""`jouet report`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated

import typer

from jouet.cli import here
from jouet.cli.output import Table, progress, show
from jouet.cli.selectors import Project
from jouet.context import report as reports
from jouet.context.report import WEEKS, Line, Report, View
from jouet.errors import Usage
from jouet.text import count

LABEL_WIDTH = 22
CELL_WIDTH = 10


def report(
    total: Annotated[bool, typer.Option("--total", help="Sums, and not per prompt.")] = False,
    share: Annotated[bool, typer.Option("--share", help="Each line's share of its week.")] = False,
    tokens: Annotated[bool, typer.Option("--tokens", help="Tokens, and not dollars.")] = False,
    weeks: Annotated[int, typer.Option(metavar="N", help="How many weeks.")] = WEEKS,
    until: Annotated[
        str | None, typer.Option(metavar="DATE", help="The last day, if it is not today.")
    ] = None,
    project: Project = None,
    refresh: Annotated[bool, typer.Option("--refresh", help="Add it all up again.")] = False,
) -> None:
    """Show what your model calls cost, week by week: by part, by model and by token type."""
    found = reports.current(
        here.caller(),
        project=project,
        weeks=weeks,
        until=None if until is None else _day(until),
        refresh=refresh,
        progress=progress,
    )
    view = reports.view(found, total=total, share=share, tokens=tokens)
    data = {"report": found, "view": view}
    if view.advice:
        show(data, view.advice)
    show(data, *_page(found, view))


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise Usage(f"`{text}` is not a date", hint="give one such as 2026-01-31") from None


def _page(found: Report, view: View) -> Iterator[str | Table]:
    span = f"{found.weeks[0].start} to {found.until}"
    yield f"{view.title}: {count(found.sessions, 'session')}, {span} (~ is estimated)"
    across = _weeks_across()
    long = len(found.weeks) > across
    shown = [number for number, week in enumerate(found.weeks) if week.prompts or not long]
    blocks = [shown[at : at + across] for at in range(0, len(shown), across)]
    blocks[-1].append(len(found.weeks))
    for block in blocks:
        yield f"\n## From {found.weeks[block[0]].start}" if long else " "
        yield _table(view, block)
    empty = len(found.weeks) - len(shown)
    left_out = [f"Not shown: {count(empty, 'week')} with no prompts."] if empty else []
    yield "\n".join(["", *view.notes, *left_out])


def _weeks_across() -> int:
    """As many as fit beside the labels and the last column, so that no figure is folded."""
    if not sys.stdout.isatty():
        return WEEKS
    return max((shutil.get_terminal_size().columns - LABEL_WIDTH) // CELL_WIDTH - 1, 1)


def _table(view: View, columns: Sequence[int]) -> Table:
    head = ["Week of", *(view.columns[at] for at in columns)]
    rows = list(_rows(view.prompts, columns))
    for table in view.tables:
        rows += [[], [table.title]]
        for line in [*table.lines, table.total]:
            rows += _rows(line, columns, "  ")
    if not sys.stdout.isatty():
        return Table(head, [head, *rows])
    width = max(len(cell) for row in [head, *rows] for cell in row[1:])
    head, *rows = ([*row[:1], *(cell.rjust(width) for cell in row[1:])] for row in [head, *rows])
    return Table(head, rows)


def _rows(line: Line, columns: Sequence[int], indent: str = "") -> Iterator[list[str]]:
    cells = [line.cells[at] for at in columns]
    if any(cell.text for cell in cells):
        yield [indent + line.label + " ~" * line.estimated, *(cell.text for cell in cells)]
    for inner in line.inside:
        yield from _rows(inner, columns, indent + "  ")
