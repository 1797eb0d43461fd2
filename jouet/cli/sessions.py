"""Implement `jouet sessions`."""

from __future__ import annotations

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from jouet.base.records import Moment, Record, redacted
from jouet.base.text import ago, unicode
from jouet.cli import here
from jouet.cli.output import Table, show, warn
from jouet.cli.session_options import Harness, Project, Since
from jouet.sessions import catalog

LISTED = 20

Limit = Annotated[int, typer.Option(min=0, metavar="N", help="How many to list. 0 lists all.")]


class Row(Record, frozen=True):
    id: str
    harness: str
    modified: Moment
    size: int
    path: str
    cwd: str | None = None


def sessions(
    since: Since = None, project: Project = None, harness: Harness = None, limit: Limit = LISTED
) -> None:
    """List your agents' past sessions, the most recently written first."""
    caller = here.caller()
    found = catalog.find(caller, since=since, project=project, harness=harness)
    rows = [_row(listed) for listed in found[: limit or None]]
    if more := len(found) - len(rows):
        warn(f"{more} more not shown; `--limit 0` lists all")
    now, home = caller.clock(), caller.places.home
    cells = [
        (
            row.id,
            row.harness,
            ago(now - row.modified.timestamp()),
            _folder(row.cwd, home),
            _size(row.size),
        )
        for row in rows
    ]
    show(
        {"sessions": rows, "total": len(found)},
        Table(("id", "agent", "written", "folder", "size"), cells, "no sessions found"),
    )


def _row(listed: catalog.Listed) -> Row:
    header, modified = listed.header, datetime.fromtimestamp(int(listed.modified), UTC)
    path = unicode(listed.path)
    return redacted(
        Row(unicode(header.id), header.harness, modified, listed.size, path, header.cwd)
    )


def _folder(cwd: str | None, home: Path) -> str | None:
    return str("~" / Path(cwd).relative_to(home)) if cwd and Path(cwd).is_relative_to(home) else cwd


def _size(size: int) -> str:
    return f"{size / 1e6:.1f} MB" if size >= 1e6 else f"{max(size // 1000, 1)} kB"
