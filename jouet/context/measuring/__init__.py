"""This package measures what each model call on this machine used and carried.

A transcript becomes a `timeline`, whose `daily_totals` are cached. `estimates` and the sizes in
tokens come after the cache, so that they follow the disk.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from pathlib import Path

from jouet.agents.context_parts import Kind
from jouet.agents.transcript import Header
from jouet.base.caller import Caller
from jouet.context.measuring.measured import (
    Carried,
    Day,
    Measured,
    calibration,
    settle,
    tokens_per_character,
)
from jouet.sessions import catalog, store
from jouet.sessions.project_folders import ProjectFolders

__all__ = ["Carried", "Day", "Kind", "Measured", "calibration", "sessions", "tokens_per_character"]

NO_SESSIONS = (
    "No sessions yet. Work for a while with Claude Code, Codex or Gemini CLI, which keep the"
    " transcripts that jouet reads, and then look again."
)
NO_USAGE = "The sessions in this window don't record how many tokens they used."


def sessions(
    caller: Caller,
    *,
    since: float | None,
    until: float | None = None,
    project: Path | None = None,
    progress: store.Progress = store.no_progress,
    unreadable: Callable[[str], object] = lambda _: None,
    consulted: Callable[[Path], object] = lambda _: None,
    active: Callable[[Header], object] = lambda _: None,
) -> list[Measured]:
    """Those with prompts from `since` and before `until`, the oldest first.

    `unreadable` is told of each transcript that is left out, and why, and `consulted` of each
    other file that an estimate rests on. `active` is told of every session in the period, even
    one that used nothing. Instruction files of `project`'s other worktrees get its own paths.
    """
    from jouet.context.measuring import estimates
    from jouet.context.measuring.daily_totals import Tally, of_file
    from jouet.context.measuring.estimates import Disk

    start, end = since or 0, math.inf if until is None else until
    paths = catalog.paths(caller, start, project)
    read = store.summaries(caller, "measured", Tally, of_file, paths, progress, unreadable)
    # The first file to hold a request answers for it: a subagent's own, and a fork's original.
    tallies = sorted(read.items(), key=lambda pair: (not pair[1].header.parent, pair[1].ended))
    disk, seen, found = Disk(caller, consulted), set[int](), []
    factors, folders = calibration(caller), project and ProjectFolders(caller, project)
    for path, tally in tallies:
        days, head = tally.unseen(seen, start, end), tally.header
        ended_inside = start <= tally.ended < end
        if days or ended_inside:
            active(head)
        times = head.started or tally.first, tally.ended
        session = Measured(head.id, head.harness, head.cwd, path, *times, head.parent, days)
        session.version, session.title = head.version, tally.title
        if days or (tally.worked and not tally.keys and ended_inside):
            found.append(session)
        if days:
            if folders and head.cwd and not os.path.exists(head.cwd):
                session.cwd = folders.here(head.cwd, head.cwd)
            estimates.add(session, tally.complete, disk)
            for day in days:
                settle(day, factors)
            if folders:
                _move_instructions(days, folders, head.cwd)
    return sorted(found, key=lambda session: session.started)


def _move_instructions(days: list[Day], folders: ProjectFolders, cwd: str | None) -> None:
    for day in days:
        for part in day.carried:
            if part.kind == "instructions":
                part.name = folders.here(part.name, cwd)
