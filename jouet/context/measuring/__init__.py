"""This package measures what each model call on this machine used and carried.

A transcript becomes a `timeline`, whose `days` are cached in a `tally`. `estimates` and `sizing`
come after the cache, so that they follow the disk.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from jouet import agents
from jouet.agents.context_parts import Kind
from jouet.base.caller import Caller
from jouet.context.measuring.measured import (
    Carried,
    Day,
    Measured,
    calibration,
    settle,
    tokens_per_character,
)
from jouet.sessions.cache import Cache, fingerprint

if TYPE_CHECKING:
    from jouet.context.measuring.daily_totals import Tally

__all__ = [
    "Carried",
    "Day",
    "Kind",
    "Measured",
    "Progress",
    "calibration",
    "sessions",
    "stamp",
    "tokens_per_character",
]

Progress = Callable[[Iterable[Any], int], Iterable[Any]]


def sessions(
    caller: Caller,
    *,
    since: float | None,
    until: float | None = None,
    project: Path | None = None,
    progress: Progress = lambda answers, _: answers,
    unreadable: Callable[[str], object] = lambda _: None,
    consulted: Callable[[Path], object] = lambda _: None,
) -> list[Measured]:
    """Those with prompts from `since` and before `until`, the oldest first.

    `unreadable` is told of each transcript that is left out, and why, and `consulted` of each
    other file that an estimate rests on.
    """
    from jouet.context.measuring import estimates
    from jouet.context.measuring.estimates import Disk

    start, end = since or 0, math.inf if until is None else until
    tallies = _tallies(caller, _transcripts(caller, start, project), progress, unreadable)
    # The first file to hold a request answers for it: a subagent's own, and a fork's original.
    tallies.sort(key=lambda pair: (not pair[1].header.parent, pair[1].ended))
    disk, seen, found = Disk(caller, consulted), set[int](), []
    factors = calibration(caller)
    for path, tally in tallies:
        days, head = tally.unseen(seen, start, end), tally.header
        if days or (tally.worked and not tally.keys and start <= tally.ended < end):
            times = head.started or tally.first, tally.ended
            found.append(Measured(head.id, head.harness, head.cwd, path, *times, head.parent, days))
        if days:
            estimates.add(found[-1], tally.complete, disk)
            for day in days:
                settle(day, factors)
    return sorted(found, key=lambda session: session.started)


def stamp(caller: Caller) -> int:
    """It changes when any transcript does."""
    marks = sorted(f"{path} {stat.st_size} {stat.st_mtime_ns}" for path, stat in _files(caller))
    return fingerprint("\n".join(marks))


def _files(caller: Caller) -> Iterator[tuple[Path, os.stat_result]]:
    for reader in agents.transcript_readers().values():
        for path in reader.files(caller.env):
            with suppress(OSError):
                yield path, path.stat()


def _transcripts(caller: Caller, since: float, project: Path | None) -> list[Path]:
    if project is None:
        return sorted((path for path, stat in _files(caller) if stat.st_mtime >= since), key=str)
    from jouet.sessions import catalog

    listed = catalog.find(caller, since=since, project=project, subagents=True)
    return sorted((one.path for one in listed), key=str)


def _tallies(
    caller: Caller, paths: list[Path], progress: Progress, unreadable: Callable[[str], object]
) -> list[tuple[Path, Tally]]:
    from jouet.context.measuring.daily_totals import Tally, of_file
    from jouet.sessions import parallel

    cache = Cache(caller.places.cache / "measured", Tally)
    tallies = {path: cache.get(path) for path in paths}
    unread = [path for path, kept in tallies.items() if kept is None]
    answers = progress(parallel.each(of_file, unread), len(unread))
    for path, answer in zip(unread, answers, strict=True):
        if isinstance(answer, str):
            unreadable(answer)
        else:
            tallies[path] = answer
            cache.put(path, answer)
    if unread:
        # Only transcripts that are gone are forgotten, since another period may want the rest.
        for path in {path for path, _ in _files(caller)} - tallies.keys():
            cache.get(path)
        cache.forget_the_rest()
    cache.save()
    return [(path, tally) for path, tally in tallies.items() if tally]
