"""This package reports what the last weeks' model calls cost, by part, model and token type.

`weeks` adds the measured sessions up, and `tables` divides the sums up to be shown. A
report is cached for as long as nothing that it was made from has changed.
"""

from __future__ import annotations

import os
import time
from datetime import date, timedelta
from pathlib import Path

from msgspec.structs import replace

from jouet.base import settings
from jouet.base.caller import Caller
from jouet.base.errors import Usage
from jouet.base.records import Record
from jouet.context import measuring
from jouet.context.clearing import usage
from jouet.context.compression import sizes
from jouet.context.report.tables import Cell, Line, Table, View, view
from jouet.context.report.weeks import Amount, Report, Week, add_up, midnight
from jouet.sessions import store
from jouet.sessions.project_folders import ProjectFolders
from jouet.sessions.store import Cached

__all__ = [
    "WEEKS",
    "Amount",
    "Cell",
    "Line",
    "Report",
    "Table",
    "View",
    "Week",
    "check_window",
    "current",
    "kept",
    "view",
]


WEEKS = 6
MAX_WEEKS = 1000
YEARS = range(2000, 3000)
RESTS_ON = ("prices.*", "report/*.py", "measuring/*.py")


class Made(Record, frozen=True):
    report: Report
    marks: list[tuple[bytes, int]]
    """The files that its estimates came from, each with the time of its last change."""

    def holds(self) -> bool:
        return all(_mark(path) == mark for path, mark in self.marks)


def current(
    caller: Caller,
    *,
    project: Path | None = None,
    weeks: int = WEEKS,
    until: date | None = None,
    refresh: bool = False,
    progress: store.Progress = store.no_progress,
) -> Report:
    """The `weeks` that end with the day `until`, or with today."""
    check_window(weeks, until)
    project = _whole(caller, project)
    last = until or date.fromtimestamp(caller.clock())
    # The seal is taken first, so that a session that writes meanwhile outdates this report.
    seal = _seal(caller, last), project and sorted(ProjectFolders(caller, project).folders)
    cache = Cached(caller, Made, "report", project, weeks, until)
    if not refresh and (made := cache.get(seal)) and made.holds():
        return _with_savings(caller, made.report)
    marks: dict[bytes, int] = {}

    def consulted(path: Path) -> None:
        marks.setdefault(bytes(path), _mark(bytes(path)))

    report = add_up(caller, project, weeks, last, progress, consulted)
    return _with_savings(caller, cache.put(Made(report, list(marks.items())), seal).report)


def check_window(weeks: int, until: date | None) -> None:
    if not 1 <= weeks <= MAX_WEEKS:
        raise Usage(f"a report covers from 1 to {MAX_WEEKS} weeks, not {weeks}")
    if until and until.year not in YEARS:
        raise Usage(f"{until} is not in the years {YEARS[0]} to {YEARS[-1]}")


def kept(
    caller: Caller, *, project: Path | None = None, weeks: int = WEEKS, until: date | None = None
) -> Report | None:
    """What `current` last answered, at once and however old."""
    made = Cached(caller, Made, "report", _whole(caller, project), weeks, until).get()
    return _with_savings(caller, made.report) if made else None


def _with_savings(caller: Caller, report: Report) -> Report:
    """These come from logs of their own, so they are not cached with the transcripts' figures."""
    period = midnight(report.weeks[0].start), midnight(report.until + timedelta(days=1))
    proxy, compressed = usage.totals(caller, *period), sizes.totals(caller, *period)
    return replace(report, proxy=proxy, compressed=compressed)


def _mark(path: bytes) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0


def _whole(caller: Caller, project: Path | None) -> Path | None:
    return caller.cwd / project if project else None


def _seal(caller: Caller, last: date) -> object:
    package = Path(__file__).parent.parent
    code = sorted(path.stat().st_mtime_ns for part in RESTS_ON for path in package.glob(part))
    zone = time.timezone, time.tzname
    rates = caller.settings[settings.PRICES], measuring.calibration(caller)
    return store.transcripts_stamp(caller), last, zone, rates, code
