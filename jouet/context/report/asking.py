"""A report on demand: the kept one for as long as nothing that it rests on has changed."""

from __future__ import annotations

import time
from datetime import date
from pathlib import Path

from jouet import settings
from jouet.caller import Caller
from jouet.context import measuring
from jouet.context.keeping import Kept
from jouet.context.report.weeks import Report
from jouet.errors import Usage

WEEKS = 6
MAX_WEEKS = 1000
YEARS = range(2000, 3000)
RESTS_ON = ("prices.*", "report/*.py", "measuring/*.py")


def current(
    caller: Caller,
    *,
    project: Path | None = None,
    weeks: int = WEEKS,
    until: date | None = None,
    refresh: bool = False,
    progress: measuring.Progress = lambda answers, _: answers,
) -> Report:
    """The `weeks` that end with the day `until`, or with today."""
    if not 1 <= weeks <= MAX_WEEKS:
        raise Usage(f"a report covers from 1 to {MAX_WEEKS} weeks, not {weeks}")
    if until and until.year not in YEARS:
        raise Usage(f"{until} is not in the years {YEARS[0]} to {YEARS[-1]}")
    project = _whole(caller, project)
    last = until or date.fromtimestamp(caller.clock())
    # The seal is taken first, so that a session that writes meanwhile outdates this report.
    seal = _seal(caller, last)
    store = Kept(caller, Report, "report", project, weeks, until)
    if not refresh and (report := store.get(seal)):
        return report
    from jouet.context.report import adding

    return store.put(adding.make(caller, project, weeks, last, progress), seal)


def kept(
    caller: Caller, *, project: Path | None = None, weeks: int = WEEKS, until: date | None = None
) -> Report | None:
    """What `current` last answered, at once and however old."""
    return Kept(caller, Report, "report", _whole(caller, project), weeks, until).get()


def _whole(caller: Caller, project: Path | None) -> Path | None:
    return caller.cwd / project if project else None


def _seal(caller: Caller, last: date) -> object:
    package = Path(__file__).parent.parent
    code = sorted(path.stat().st_mtime_ns for part in RESTS_ON for path in package.glob(part))
    zone = time.timezone, time.tzname
    return measuring.stamp(caller), last, zone, caller.settings[settings.PRICES], code
