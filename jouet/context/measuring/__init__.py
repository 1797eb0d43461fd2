"""What each prompt of the sessions on this machine used, and what it carried."""

from __future__ import annotations

import datetime
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from jouet import agents
from jouet.agents.transcript import Tokens
from jouet.caller import Caller
from jouet.context.measuring.measured import Carried, Day, Kind, Measured
from jouet.sessions import catalog, categories
from jouet.sessions.cache import fingerprint
from jouet.sessions.reading import read

__all__ = ["Carried", "Day", "Kind", "Measured", "Progress", "sessions", "stamp"]

Progress = Callable[[Iterable[Any], int], Iterable[Any]]


def sessions(
    caller: Caller,
    *,
    since: float | None,
    until: float | None = None,
    project: Path | None = None,
    progress: Progress = lambda answers, _: answers,
) -> list[Measured]:
    found, seen = [], set()
    listed = catalog.find(caller, since=since, project=project, subagents=True)
    for one in progress(listed[::-1], len(listed)):
        session, head = read(one.path, texts=False), one.header
        days: dict[tuple[datetime.date, str], Day] = {}
        for request in session.requests:
            at = request.at or one.modified
            if request.id in seen or at < (since or 0) or (until and at >= until):
                continue
            seen.add(request.id)
            key = datetime.date.fromtimestamp(at), request.model or ""
            day = days.setdefault(key, Day(*key, 0, Tokens()))
            day.prompts += 1
            day.tokens += request.tokens
        for day in list(days.values())[-1:]:
            sizes: dict[str, int] = {}
            for use in session.uses:
                name = categories.of(use)
                sizes[name] = sizes.get(name, 0) + (use.result.size // 4 if use.result else 0)
            day.carried = [Carried("output", k, 1, n, size=n) for k, n in sizes.items()]
        if days or not session.requests:
            times = head.started or one.modified, session.ended or one.modified
            kept = list(days.values())
            found.append(
                Measured(head.id, head.harness, head.cwd, one.path, *times, head.parent, kept)
            )
    return found


def stamp(caller: Caller) -> int:
    """It changes when any transcript does."""
    paths = sorted(path for one in agents.readers().values() for path in one.files(caller.env))
    return fingerprint(str([(path, path.stat().st_mtime_ns) for path in paths]))
