"""Implement `jouet sessions`."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import replace

from jouet.base.records import Moment, Record, redacted
from jouet.base.text import ago, dollars, unicode
from jouet.cli import here
from jouet.cli.output import Table, progress, show, warn
from jouet.cli.session_options import Harness, Project, Since
from jouet.context import spending
from jouet.sessions import catalog

LISTED = 20
COLUMNS = ("id", "agent", "written", "folder", "size", "branch", "cost", "title")

Limit = Annotated[int, typer.Option(min=0, metavar="N", help="How many to list. 0 lists all.")]


class Row(Record, frozen=True):
    id: str
    harness: str
    modified: Moment
    size: int
    path: str
    cwd: str | None = None
    title: str = ""
    branch: str = ""
    tokens: int | None = None
    dollars: float | None = None
    unpriced_calls: int | None = None


def sessions(
    since: Since = None, project: Project = None, harness: Harness = None, limit: Limit = LISTED
) -> None:
    """List your agents' past sessions, the most recently written first."""
    caller = here.caller()
    every = catalog.find(caller, since=since, project=project, harness=harness, subagents=True)
    found = [listed for listed in every if not listed.header.parent]
    shown = found[: limit or None]
    described = spending.describe(caller, shown, every, progress)
    rows = [_row(listed, described.get(listed.path)) for listed in shown]
    if more := len(found) - len(rows):
        warn(f"{more} more not shown; `--limit 0` lists all")
    if not project and len({row.cwd for row in rows}) > 1:
        warn("these are of every project on this machine; `--project .` lists only this one's")
    now, home = caller.clock(), caller.places.home
    cells = [
        (
            row.id,
            row.harness,
            ago(now - row.modified.timestamp()),
            _folder(row.cwd, home),
            _size(row.size),
            row.branch,
            _cost(row),
            row.title,
        )
        for row in rows
    ]
    show(
        {"sessions": rows, "total": len(found)},
        Table(COLUMNS, cells, "no sessions found"),
    )


def _row(listed: catalog.Listed, described: spending.Described | None) -> Row:
    header, modified = listed.header, datetime.fromtimestamp(int(listed.modified), UTC)
    row = Row(
        unicode(header.id), header.harness, modified, listed.size, unicode(listed.path), header.cwd
    )
    if described:
        spent = described.spent
        row = replace(row, title=described.title, branch=described.branch, dollars=spent.dollars)
        row = replace(row, tokens=spent.tokens or None, unpriced_calls=spent.unpriced_calls or None)
    return redacted(row)


def _cost(row: Row) -> str:
    return "" if row.dollars is None else dollars(row.dollars) + "+" * bool(row.unpriced_calls)


def _folder(cwd: str | None, home: Path) -> str | None:
    return str("~" / Path(cwd).relative_to(home)) if cwd and Path(cwd).is_relative_to(home) else cwd


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size // 1000, 1)} kB"
