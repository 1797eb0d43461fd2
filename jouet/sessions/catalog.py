"""List the transcripts on this machine, and choose among them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime, time, timedelta
from itertools import islice
from pathlib import Path
from stat import S_ISREG
from typing import NamedTuple

from msgspec import Struct

from jouet import agents
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Header, epoch
from jouet.base import documents
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import count, some
from jouet.sessions.project_folders import ProjectFolders
from jouet.sessions.reading import identify

MOST_CHOSEN = 8
DAYS_BACK = {"today": 0, "yesterday": 1}


class Listed(Struct, frozen=True):
    path: Path
    header: Header
    modified: float
    size: int


class Headcount(NamedTuple):
    """How many sessions and subagents there were. Every command counts and words it this way."""

    sessions: int
    subagents: int

    @classmethod
    def of(cls, headers: Sequence[Header]) -> Headcount:
        subagents = sum(bool(header.parent) for header in headers)
        return cls(len(headers) - subagents, subagents)

    def __str__(self) -> str:
        also = f" and {count(self.subagents, 'subagent')}" if self.subagents else ""
        return count(self.sessions, "session") + also


def find(
    caller: Caller,
    *,
    since: float | str | None = None,
    project: Path | None = None,
    harness: str | None = None,
    subagents: bool = False,
    other_worktrees: bool = True,
) -> list[Listed]:
    """The most recently written first. `since` is a moment, or what `moment` reads."""
    found = _newest_first(caller, since, project, harness, other_worktrees=other_worktrees)
    return [each for each in found if subagents or not each.header.parent]


def paths(caller: Caller, since: float | None = None, project: Path | None = None) -> list[Path]:
    """Those of subagents too. Without a `project` none is opened, so some may be unreadable."""
    if project:
        found = [each.path for each in _newest_first(caller, since, project, None)]
    else:
        every = (path for reader in _readers(caller, None) for path in reader.files(caller.env))
        found = [path for path in every if since is None or _written_since(path, since)]
    return sorted(found, key=str)


def _written_since(path: Path, since: float) -> bool:
    try:
        return path.stat().st_mtime >= since
    except OSError:
        return True  # Reading it will say what is wrong.


def start_dates(caller: Caller, project: Path | None) -> list[date]:
    """The day on which each session began, in order."""
    found = find(caller, project=project)
    return sorted(date.fromtimestamp(one.header.started or one.modified) for one in found)


def choose(
    caller: Caller,
    session: str | None = None,
    *,
    last: bool = False,
    since: float | str | None = None,
    project: Path | None = None,
    harness: str | None = None,
    most: int | None = MOST_CHOSEN,
) -> list[Listed]:
    """The session named, the last one, or the `most` latest since a moment. Never none."""
    if [session is not None, last, since is not None].count(True) != 1:
        raise Usage(
            "give one of SESSION, --last and --since TIME", hint="`jouet sessions` lists sessions"
        )
    if session is not None:
        return [_named(caller, session, project, harness)]
    found = _newest_first(caller, since, project, harness)
    sessions = (each for each in found if not each.header.parent)
    chosen = _last(caller, sessions) if last else list(islice(sessions, most))
    if not chosen:
        raise NotFound("no session matches", hint="`jouet sessions` lists them all")
    return chosen


def moment(text: str, now: float) -> float:
    """A length of time before `now`, a date, or an RFC 3339 time. Without a zone it is local."""
    if text.lower() in DAYS_BACK:
        day = date.fromtimestamp(now) - timedelta(DAYS_BACK[text.lower()])
        return datetime.combine(day, time()).timestamp()
    if weeks := re.fullmatch(r"([0-9]{1,4})w", text):
        return now - timedelta(weeks=int(weeks[1])).total_seconds()
    # A bare number could be seconds, days or a year.
    length = documents.duration_seconds(text) if text[-1:].isalpha() else None
    at = epoch(text.upper()) if length is None else now - length
    if at is None:
        raise Usage(f"`{text}` is not a time", hint="give one such as 12h, 7d or 2026-01-31")
    return at


def _newest_first(
    caller: Caller,
    since: float | str | None,
    project: Path | None,
    harness: str | None,
    *,
    other_worktrees: bool = True,
) -> Iterator[Listed]:
    """A file is opened only when its turn comes."""
    earliest = moment(since, caller.clock()) if isinstance(since, str) else since
    files = [
        (stat, path, reader)
        for reader in _readers(caller, harness)
        for path in reader.files(caller.env)
        if (stat := _stat(path)) and (earliest is None or stat.st_mtime >= earliest)
    ]
    folders = project and ProjectFolders(caller, project, other_worktrees=other_worktrees)
    for stat, path, reader in sorted(files, key=lambda file: (-file[0].st_mtime, str(file[1]))):
        try:
            header = reader.header(Lines(path))
        except Precondition:
            continue
        if header and (not folders or folders.hold(header)):
            yield Listed(path, header, stat.st_mtime, stat.st_size)


def _readers(caller: Caller, harness: str | None) -> list[agents.Reader]:
    if harness in (None, "all"):
        return agents.readers_with_files(caller.env)
    readers = agents.transcript_readers()
    if harness not in readers:
        raise Usage(f"`{harness}` is not a harness", hint=f"give {', '.join(readers)} or all")
    return [readers[harness]]


def _stat(path: Path) -> os.stat_result | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat if S_ISREG(stat.st_mode) else None


def _last(caller: Caller, sessions: Iterator[Listed]) -> list[Listed]:
    inside = agents.session_ids(caller.env)
    newest: list[Listed] = []
    for each in sessions:
        if not inside or each.header.id in inside:
            return [each]
        newest = newest or [each]
    return newest


def _named(caller: Caller, name: str, project: Path | None, harness: str | None) -> Listed:
    if not name:
        raise Usage("SESSION is empty")
    path = caller.cwd / name
    if os.sep in name or name.endswith((".jsonl", ".json", ".zst")) or os.path.isfile(path):
        _, header = identify(path)
        stat = path.stat()
        return Listed(path, header, stat.st_mtime, stat.st_size)
    begun: dict[str, Listed] = {}
    for each in _newest_first(caller, None, project, harness):
        if each.header.id == name:
            return each
        if each.header.id.startswith(name):
            begun.setdefault(each.header.id, each)
    if len(begun) > 1:
        raise Usage(f"`{name}` begins {len(begun)} sessions' ids: {some(list(begun))}")
    if not begun:
        raise NotFound(f"no session's id begins with `{name}`", hint="`jouet sessions` lists them")
    return begun.popitem()[1]
