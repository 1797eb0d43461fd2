"""Compare the sessions that got notes with those from which notes were withheld."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from math import exp, log1p, sqrt
from pathlib import Path
from statistics import fmean, variance

from msgspec import Struct

from jouet.base.caller import Caller
from jouet.notes.holdout import Group
from jouet.notes.usage import Serving
from jouet.sessions import catalog, reading, store

FEWEST_SESSIONS = 5
"""In each group. With fewer, no interval is given."""
MEASURES = ("tokens", "tool_calls")
NORMAL_95 = 1.96


class Change(Struct, frozen=True):
    """Each figure is a share: -0.2 means a fifth less with notes than without."""

    measure: str
    change: float
    low: float
    high: float
    """With `low`, the 95% confidence interval."""


class Effect(Struct, frozen=True):
    served_sessions: int
    withheld_sessions: int
    unmeasured_sessions: int
    """Those with no transcript that counts tokens. They are in neither of the other counts."""
    changes: list[Change]


def measure(caller: Caller, servings: Iterable[Serving]) -> Effect | None:
    """A session counts only if it had a note that could be withheld, whichever its group."""
    groups = {each.session: each.group for each in servings if each.session and each.group}
    if not groups:
        return None
    found = catalog.find(caller, subagents=True)
    owners = {each.path: each.header.parent or each.header.id for each in found}
    paths = [path for path, session in owners.items() if session in groups]
    totals: dict[str, Counter[str]] = {}
    for path, spent in store.read_each(_spent, paths, store.no_progress, lambda _: None):
        totals.setdefault(owners[path], Counter()).update(spent)

    def members(group: Group) -> list[Counter[str]]:
        return [spent for id, spent in totals.items() if groups[id] == group and spent["tokens"]]

    served, withheld = members("served"), members("withheld")
    changes = [
        compare(name, [each[name] for each in served], [each[name] for each in withheld])
        for name in MEASURES
        if min(len(served), len(withheld)) >= FEWEST_SESSIONS
    ]
    return Effect(len(served), len(withheld), len(groups) - len(served) - len(withheld), changes)


def compare(name: str, served: Sequence[int], withheld: Sequence[int]) -> Change:
    """This is Welch's interval on logarithms, so that one huge session doesn't decide it."""
    first, second = [*map(log1p, served)], [*map(log1p, withheld)]
    difference = fmean(first) - fmean(second)
    error = sqrt(variance(first) / len(first) + variance(second) / len(second))
    margin = error * _student_95(min(len(first), len(second)) - 1)
    change, low, high = (round(exp(difference + off) - 1, 3) for off in (0, -margin, margin))
    return Change(name, change, low, high)


def _student_95(freedom: int) -> float:
    """The series for Student's t, which is within 1% from four degrees of freedom."""
    z = NORMAL_95
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def _spent(path: Path) -> dict[str, int]:
    session = reading.read(path, texts=False)
    return dict(zip(MEASURES, (session.tokens.total, len(session.uses)), strict=True))
