"""Add up what model calls cost by day, by session or by branch.

A subagent's calls count as its parent's. A call that a resumed or forked session repeats counts
once, for the session that made it.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import Literal

from msgspec import Struct

from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.redact import redact
from jouet.context import measuring
from jouet.context.measuring import Day, Measured
from jouet.context.prices import Prices
from jouet.context.report import check_window
from jouet.context.report.weeks import midnight, monday
from jouet.sessions import catalog, store

By = Literal["day", "session", "branch"]


class Spent(Struct):
    key: str
    """A date, a session's id or a branch. It is empty for calls whose branch is not recorded."""
    project: str = ""
    title: str = ""
    model_calls: int = 0
    tokens: int = 0
    dollars: float | None = None
    """At list prices. None if no call's model has a price."""
    unpriced_calls: int = 0

    def add(self, day: Day, prices: Prices) -> None:
        self.model_calls += day.prompts
        self.tokens += day.tokens.total
        if cost := day.cost(prices):
            self.dollars = (self.dollars or 0) + cost.total
        else:
            self.unpriced_calls += day.prompts


class Split(Struct):
    by: By
    since: date
    until: date
    rows: list[Spent]
    """Days in their order, and anything else the dearest first."""
    total: Spent
    unread: list[str]


def split(
    caller: Caller,
    by: By,
    *,
    weeks: int,
    until: date | None = None,
    project: Path | None = None,
    progress: store.Progress = store.no_progress,
) -> Split:
    """Divide up the same weeks that the report covers."""
    check_window(weeks, until)
    last = until or date.fromtimestamp(caller.clock())
    first = monday(last) - timedelta(weeks=weeks - 1)
    unread: list[str] = []
    sessions = measuring.sessions(
        caller,
        since=midnight(first),
        until=midnight(last + timedelta(days=1)),
        project=project,
        progress=progress,
        unreadable=unread.append,
    )
    prices, total = Prices(caller), Spent("total")
    rows: dict[tuple[str, str], Spent] = {}
    for key, folder, session, day in _keyed(sessions, by):
        row = rows.setdefault((key, folder), Spent(key, redact(folder)))
        if by == "session" and not session.parent:
            row.title = session.title
        row.add(day, prices)
        total.add(day, prices)
    ordered = sorted(rows.values(), key=lambda row: row.key)
    if by != "day":
        ordered.sort(key=lambda row: (-(row.dollars or 0), -row.tokens))
    return Split(by, first, last, ordered, total, unread)


def _keyed(sessions: Sequence[Measured], by: By) -> Iterator[tuple[str, str, Measured, Day]]:
    """Two projects may each have a `main`, so a branch goes with its project's folder."""
    for session in sessions:
        folder = _project(session.cwd) if by == "branch" else ""
        for day in session.days:
            keys = {"day": str(day.date), "session": session.parent or session.id}
            yield keys.get(by, day.branch), folder, session, day


def _project(cwd: str | None) -> str:
    worktree = Worktree.around(Path(cwd)) if cwd and Path(cwd).is_dir() else None
    if worktree is None:
        return cwd or ""
    common = worktree.common_dir
    return str(common.parent if common.name == ".git" else common)


class Described(Struct):
    title: str
    branch: str
    spent: Spent


def describe(
    caller: Caller,
    sessions: Sequence[catalog.Listed],
    subagents: Sequence[catalog.Listed],
    progress: store.Progress = store.no_progress,
) -> dict[Path, Described]:
    """Give each session its title, last branch and cost. One that can't be read is left out."""
    from jouet.context.measuring.daily_totals import Tally, of_file

    spent = {listed.header.id: Spent(listed.header.id) for listed in sessions}
    theirs = [listed for listed in subagents if listed.header.parent in spent]
    paths = [listed.path for listed in (*sessions, *theirs)]
    read = store.summaries(caller, "measured", Tally, of_file, paths, progress, lambda _: None)
    prices, seen = Prices(caller), set[int]()
    for tally in sorted(read.values(), key=lambda tally: (not tally.header.parent, tally.ended)):
        for day in tally.unseen(seen, 0, math.inf):
            spent[tally.header.parent or tally.header.id].add(day, prices)
    return {
        path: Described(tally.title, tally.branch, spent[tally.header.id])
        for path, tally in read.items()
        if not tally.header.parent
    }
