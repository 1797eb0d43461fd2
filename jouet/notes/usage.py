"""Log which notes were served, and estimate the reading that they saved.

It never holds the text of a request.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from jouet import agents
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.journal import Journal
from jouet.base.records import Moment, Record
from jouet.base.text import BYTES_PER_TOKEN
from jouet.notes.answer import Miss, Served

SEGMENT_BYTES = 1 << 20
SEGMENTS_KEPT = 8

Assessment = Literal["confirmed", "contradicted", "unused"]


class Entry(Record, frozen=True, kw_only=True, tag_field="kind"):
    at: Annotated[float, msgspec.Meta(ge=0, lt=1e11)]
    session: str | None = None


class Serving(Entry, frozen=True, kw_only=True, tag="serving"):
    via: str
    """`prompt` or `edit` for a hook, `lookup`, or the door through which `orient` was asked."""
    served: dict[str, dict[str, int]] = msgspec.field(default_factory=dict)
    """For each note, the tokens of each file that the model might have read in its place."""
    wanted: tuple[str, ...] = ()
    tokens: int = 0
    miss: Miss | None = None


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
        _journal(caller).append(msgspec.to_builtins(entry))


def assessed(caller: Caller, session: str | None, id: str, verdict: Assessment) -> None:
    """Record what a session did with a note that it was served."""
    record(caller, Assessed(at=caller.clock(), session=session, id=id, verdict=verdict))


def entries(caller: Caller) -> Iterator[Serving | Assessed]:
    """Newest first, without the lines that this version can't read."""
    for fields in _journal(caller).newest_first():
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
        for id in {*entry.served, *entry.wanted}:
            later = found.get(id) or Demand(0, 0, datetime.fromtimestamp(entry.at, UTC))
            served, wanted = id in entry.served, id in entry.wanted
            found[id] = Demand(later.served + served, later.wanted + wanted, later.last_at)
    return found


def _journal(caller: Caller) -> Journal:
    if caller.worktree is None:
        raise Precondition(f"{caller.cwd} is not in a git repository")
    return Journal(caller.worktree.common_dir / "jouet/notes-usage", SEGMENT_BYTES, SEGMENTS_KEPT)


MAX_FILES = 5
MAX_FILE_TOKENS = 6000
# A note on an agent's own configuration saves a wrong action, not a read.
NEVER_READ = (
    ".jouet/",
    *(f"{agent.folder_name}/" for agent in agents.every()),
    *filter(None, (agent.shared_servers_file for agent in agents.every())),
)


class Saving(msgspec.Struct, frozen=True):
    basis: str
    """`upper_bound` counts every note served, `confirmed` those that a session acted on."""
    reading_tokens: int
    served_tokens: int
    net_tokens: int
    estimate: bool = True
    learning_tokens: int = 0
    """What the runner spent on writing and keeping the notes."""


def reading(root: Path, note: Served) -> dict[str, int]:
    """The tokens of each file that a model without `note` might have read."""
    paths = dict.fromkeys(dep.path for dep in note.deps if not dep.path.startswith(NEVER_READ))
    sizes = {}
    for path in list(paths)[:MAX_FILES]:
        with suppress(OSError, ValueError):
            sizes[path] = min((root / path).stat().st_size // BYTES_PER_TOKEN, MAX_FILE_TOKENS)
    return sizes


def latest_verdicts(assessments: Sequence[Assessed]) -> dict[tuple[str | None, str], str]:
    return {(each.session, each.id): each.verdict for each in reversed(assessments)}


def estimate(servings: Sequence[Serving], assessments: Sequence[Assessed], learning: int) -> Saving:
    """Both are newest first. A session would have read a file once, however many notes name it."""
    verdicts = latest_verdicts(assessments)
    reads = {
        (serving.session or serving.at, path): tokens
        for serving in servings
        for id, files in serving.served.items()
        if not verdicts or verdicts.get((serving.session, id)) == "confirmed"
        for path, tokens in files.items()
    }
    avoided, spent = sum(reads.values()), sum(serving.tokens for serving in servings)
    basis = "confirmed" if verdicts else "upper_bound"
    return Saving(basis, avoided, spent, avoided - spent - learning, learning_tokens=learning)
