"""Log which notes were served, and what became of them.

It never holds the text of a request.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal
from zlib import crc32

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.journal import Journal
from jouet.base.records import Moment, Record
from jouet.notes.answer import Miss
from jouet.notes.holdout import Group

SEGMENT_BYTES = 1 << 20
SEGMENTS_KEPT = 8
JOURNAL = "jouet/notes-usage"
REPOSITORIES = "notes-repositories"

Assessment = Literal["confirmed", "contradicted", "unused"]


class Entry(Record, frozen=True, kw_only=True, tag_field="kind"):
    at: Annotated[float, msgspec.Meta(ge=0, lt=1e11)]
    session: str | None = None


class Serving(Entry, frozen=True, kw_only=True, tag="serving"):
    via: str
    """`prompt` or `edit` for a hook, `lookup`, or the door through which `orient` was asked."""
    served: dict[str, dict[str, int]] = msgspec.field(default_factory=dict)
    """The keys are the ids of the notes."""
    wanted: tuple[str, ...] = ()
    tokens: int = 0
    miss: Miss | None = None
    group: Group | None = None
    """The session's side of the holdout, if this request had a note that could be withheld."""
    withheld: tuple[str, ...] = ()


class Assessed(Entry, frozen=True, kw_only=True, tag="assessed"):
    id: str
    verdict: Assessment


class Demand(Record, frozen=True):
    served: int
    wanted: int
    """How often it matched while it was stale."""
    last_at: Moment


def record(caller: Caller, entry: Serving | Assessed) -> None:
    """In a sandbox the count is lost, and the note is served all the same."""
    with suppress(OSError):
        git_dir = _git_dir(caller)
        _journal(git_dir).append(msgspec.to_builtins(entry))
        listed = caller.places.state / REPOSITORIES / f"{crc32(bytes(git_dir)):08x}"
        if not listed.exists():
            files.replace(listed, bytes(git_dir))


def git_dirs(caller: Caller) -> list[Path]:
    """The common git dir of each repository on this machine that has a journal."""
    listed = (caller.places.state / REPOSITORIES).glob("?" * 8)
    found = {Path(os.fsdecode(file.read_bytes())) for file in listed}
    found |= {caller.worktree.common_dir} if caller.worktree else set()
    return sorted({each.resolve() for each in found if os.path.isdir(each / JOURNAL)})


def assessed(caller: Caller, session: str | None, id: str, verdict: Assessment) -> None:
    """Record what a session did with a note that it was served."""
    record(caller, Assessed(at=caller.clock(), session=session, id=id, verdict=verdict))


def entries(caller: Caller, git_dir: Path | None = None) -> Iterator[Serving | Assessed]:
    """Newest first, without the lines that this version can't read."""
    for fields in _journal(git_dir or _git_dir(caller)).newest_first():
        with suppress(msgspec.ValidationError):
            yield msgspec.convert(fields, Serving | Assessed)


def servings(caller: Caller) -> Iterator[Serving]:
    return (entry for entry in entries(caller) if isinstance(entry, Serving))


def served_in(caller: Caller, session: str) -> list[str]:
    """The ids of the notes that a session got, in the order that it got them."""
    own = [entry for entry in servings(caller) if entry.session == session]
    return list(dict.fromkeys(id for entry in reversed(own) for id in entry.served))


def demand(caller: Caller) -> dict[str, Demand]:
    found: dict[str, Demand] = {}
    for entry in servings(caller):
        for id in {*entry.served, *entry.wanted, *entry.withheld}:
            later = found.get(id) or Demand(0, 0, datetime.fromtimestamp(entry.at, UTC))
            served, wanted = id in entry.served, id in entry.wanted
            found[id] = Demand(later.served + served, later.wanted + wanted, later.last_at)
    return found


def _git_dir(caller: Caller) -> Path:
    if caller.worktree is None:
        raise Precondition(f"{caller.cwd} is not in a git repository")
    return caller.worktree.common_dir


def _journal(git_dir: Path) -> Journal:
    return Journal(git_dir / JOURNAL, SEGMENT_BYTES, SEGMENTS_KEPT)


def latest_verdicts(assessments: Sequence[Assessed]) -> dict[tuple[str | None, str], str]:
    return {(each.session, each.id): each.verdict for each in reversed(assessments)}
