"""Import the shell calls of past sessions into the ledger, each only once."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from jouet import ledger
from jouet.agents.transcript import Result
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Places, Worktree
from jouet.base.settings import HOOKS_LEDGER
from jouet.ledger import imported
from jouet.sessions import catalog, reading, store
from jouet.sessions.catalog import Listed
from jouet.sessions.reading import Session, Use
from jouet.shell.line import parse_cached


class Sighting(NamedTuple):
    """A call as a transcript has it."""

    key: bytes
    at: float
    agent: str
    session: str
    id: str
    unique: bool
    """No other session has a call of this id."""
    shape: str
    denied: bool


def seen_by_hooks(places: Places, sightings: Iterable[Sighting]) -> set[bytes]:
    """Their keys. An entry stands for one call: that of its id, or else one of its shape."""
    by_id: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for one in sightings:
        by_id[one.agent, one.id].append(one)
    seen: set[bytes] = set()
    hook_times: dict[tuple[str, str | None, str], list[float]] = defaultdict(list)
    for id, entry in ledger.from_hooks(places):
        if not isinstance(entry, ledger.Entry) or entry.tool != "shell":
            continue
        if same := _same_call(entry, by_id.get((entry.agent, id), [])):
            seen.add(same.key)
        elif not entry.denied:
            hook_times[entry.agent, entry.session, entry.shape].append(entry.at)

    alike: dict[tuple[str, str | None, str], list[Sighting]] = defaultdict(list)
    for one in (one for namesakes in by_id.values() for one in namesakes):
        if not (one.key in seen or one.denied):
            alike[one.agent, one.session, one.shape].append(one)
    for group, times in hook_times.items():
        seen.update(one.key for one in _paired(times, alike.get(group, [])))
    return seen


def _same_call(entry: ledger.Entry, namesakes: list[Sighting]) -> Sighting | None:
    """A resumed session holds calls that the hooks saw under another session's id."""
    likely = (one for one in namesakes if one.session == entry.session or one.unique)
    return min(likely, key=lambda one: abs(one.at - entry.at), default=None)


def _paired(hook_times: list[float], calls: list[Sighting]) -> Iterator[Sighting]:
    """A hook runs just after its call is made, so each takes the latest call before it."""
    ahead = sorted(calls, key=lambda one: one.at)[::-1]
    made: list[Sighting] = []
    for at in sorted(hook_times):
        while ahead and ahead[-1].at <= at:
            made.append(ahead.pop())
        if made or ahead:
            yield (made or ahead).pop()


RANDOM_ID = re.compile(r"[A-Za-z0-9]{12}")
"""Some models number their calls afresh in each session, and such an id has no run like this."""


class Imported(Struct):
    transcripts: int
    added: int
    known: int
    not_run: int
    problems: list[str]


def worth_offering(caller: Caller, project: Path | None) -> list[Listed]:
    """The transcripts that a first import would read, or none once there has been one."""
    if not caller.settings[HOOKS_LEDGER] or imported.begun(caller.places):
        return []
    return catalog.find(caller, project=project, subagents=True)


def run(caller: Caller, transcripts: Sequence[Listed], progress: store.Progress) -> Imported:
    if not caller.settings[HOOKS_LEDGER]:
        raise Precondition("hooks.ledger is off", hint="`jouet settings` shows what sets it")
    if not transcripts:
        return Imported(0, 0, 0, 0, [])
    # A call that several transcripts hold belongs to the first session that had it.
    ordered = sorted(transcripts, key=lambda one: (one.header.started or 0, one.modified))
    paths, read = [one.path for one in ordered], partial(_read, caller.places.home)
    sightings: dict[bytes, Sighting] = {}
    rows: dict[bytes, list[imported.Row]] = {}
    problems: list[str] = []
    for _, (calls, problem) in store.read_each(read, paths, progress, problems.append):
        problems += filter(None, [problem])
        for sighting, row in calls:
            sightings.setdefault(sighting.key, sighting)
            if row:
                rows.setdefault(row.key, []).append(row)
    # The journal is read last, so that it has every call that the transcripts had.
    hooked = seen_by_hooks(caller.places, sightings.values())
    fresh = (row for key, copies in rows.items() if key not in hooked for row in copies)
    added = imported.add(caller.places, fresh)
    if dropped := imported.trim(caller.places):
        kept = f"only the newest {imported.CALLS_KEPT:,} imported calls are kept"
        problems.append(f"{kept}: {dropped:,} dropped")
    return Imported(len(ordered), added, len(rows) - added, len(sightings) - len(rows), problems)


def _read(home: Path, path: Path) -> tuple[list[tuple[Sighting, imported.Row | None]], str | None]:
    session = reading.read(path, texts=False)
    return list(_calls(session, home)), session.missing_calls


def _calls(session: Session, home: Path) -> Iterator[tuple[Sighting, imported.Row | None]]:
    """A call that is not known to have run has no row."""
    header = session.header
    repositories: dict[str, str | None] = {}
    for use, at in _timed(session):
        call, result, whose, cwd = use.call, use.result, use.session, use.cwd
        line = parse_cached(use.command)
        unique = bool(RANDOM_ID.search(call.id))
        scope = None if unique else call.at or header.id
        identity = ascii((header.harness, call.id, scope, line.shape))
        key = blake2b(identity.encode(), digest_size=16).digest()
        denied = result is not None and result.ending == "denied"
        sighting = Sighting(key, at, header.harness, whose, call.id, unique, line.shape, denied)
        if result is None or not _ran(result):
            yield sighting, None
            continue
        if cwd not in repositories:
            repositories[cwd] = repository_of(cwd, header.cwd, home)
        fields = ledger.call(call.id, None, "shell", line, ())
        fields |= {"agent": header.harness, "session": whose, "repository": repositories[cwd]}
        took = None if use.seconds is None else round(use.seconds * 1000)
        yield sighting, imported.Row(key, at, imported.encode(fields), result.exit_code, took)


def _ran(result: Result) -> bool:
    if result.ending == "cancelled":
        return result.exit_code is not None  # Without one, it may have been waiting for its turn.
    return result.ending not in ("refused", "denied")


def _timed(session: Session) -> Iterator[tuple[Use, float]]:
    """A call with no time of its own takes its prompt's, and else the session's or the file's."""
    prompts = [prompt for prompt in reversed(session.prompts) if prompt.at]
    latest = session.header.started or session.path.stat().st_mtime
    for use in session.shell_calls:
        while prompts and prompts[-1].line <= use.call.line:
            latest = prompts.pop().at or latest
        yield use, round(use.call.at or latest, 3)


def repository_of(cwd: str, started_in: str | None, home: Path) -> str | None:
    """A folder that is gone is named by the repository around it, or by where the session began."""
    if not cwd or not os.path.isabs(cwd) or "\0" in cwd:
        return None
    folder = Path(os.path.realpath(cwd))
    worktree, gone = Worktree.around(folder), not os.path.isdir(folder)
    # A home folder that is kept in git was not the repository of every project under it.
    if worktree and not (gone and worktree.root == home.resolve()):
        return ledger.repository_of(worktree)
    if not gone:
        return None
    within = started_in and Path(cwd).is_relative_to(started_in) and not os.path.isdir(started_in)
    return os.path.realpath(started_in) if started_in and within else str(folder)
