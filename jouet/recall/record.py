"""Define what is remembered of a session, and how two versions of it are joined."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from hashlib import blake2b
from typing import Annotated
from zlib import crc32

from msgspec import Meta
from msgspec.structs import replace

from jouet.agents.transcript import EARLIEST, LATEST
from jouet.base.records import Record

Time = Annotated[float, Meta(ge=EARLIEST, le=LATEST)]


class Ran(Record, frozen=True):
    command: str
    ending: str = "ok"
    """One of the endings in `agents.transcript`."""


class Written(Record, frozen=True):
    """The lines that a turn added to one file."""

    path: str
    """From the top of the worktree. A file outside it has its whole path."""
    hashes: tuple[int, ...] = ()
    checkpoint: bool = False
    """They are the difference between two checkpoints, and not read from the transcript."""
    whole: bool = False
    """The turn gave the whole file, so some of these lines may have been there before."""


class Commit(Record, frozen=True):
    id: str
    """Perhaps only its first digits."""
    subject: str = ""


class Turn(Record, frozen=True):
    """A request, and all that the agent and its subagents did until the next one."""

    at: Time
    request: str = ""
    answer: str = ""
    """The last thing that the agent said."""
    said: tuple[str, ...] = ()
    """What it said before that, and what its subagents reported."""
    branch: str = ""
    commands: tuple[Ran, ...] = ()
    errors: tuple[str, ...] = ()
    written: tuple[Written, ...] = ()
    read: tuple[str, ...] = ()
    commits: tuple[Commit, ...] = ()
    interrupted: bool = False
    left_out: int = 0
    """How many remarks, commands, errors and files there was no room for."""
    checkpoints: tuple[str, ...] = ()
    """The ids, as `jouet undo` lists them, of the changes that `written` already has."""

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys([*(each.path for each in self.written), *self.read]))


class Remembered(Record, frozen=True):
    """One session. Of a forgotten one only the id is left, which keeps it from being read again."""

    id: str
    harness: str = ""
    recorded: bool = False
    """It came through `jouet record`."""
    cwd: str = ""
    start_commit: str = ""
    title: str = ""
    ended: Time = 0
    turns: tuple[Turn, ...] = ()
    todos: tuple[str, ...] = ()
    """The items that were still open on the agent's own list."""
    forgotten: bool = False


def key_of(session_id: str) -> str:
    """Return the id of a session's record. A session's own id may hold any character."""
    return blake2b(session_id.encode(errors="replace"), digest_size=10).hexdigest()


def line_hash(line: str) -> int:
    """White space doesn't count, so indenting a line leaves it the same. A blank line has 0."""
    return crc32("".join(line.split()).encode(errors="replace"))


def join(earlier: Remembered | None, later: Remembered) -> Remembered:
    """Keep every turn under its number, even one that the agent has dropped from its transcript."""
    if earlier is None or later.forgotten:
        return later
    if earlier.forgotten:
        return earlier
    turns = dict(_named(earlier.turns))
    for name, turn in _named(later.turns):
        turns[name] = _join_turn(turns[name], turn) if name in turns else turn
    has_its_start = [one.at for one in earlier.turns[:1]] == [one.at for one in later.turns[:1]]
    title = later.title if has_its_start else earlier.title
    return replace(later, title=title, turns=tuple(turns.values()))


def _named(turns: Sequence[Turn]) -> Iterator[tuple[tuple[float, int], Turn]]:
    """A turn is known by its time, since a new rule for secrets may change its words."""
    counts = Counter[float]()
    for turn in turns:
        counts[turn.at] += 1
        yield (turn.at, counts[turn.at]), turn


def _join_turn(earlier: Turn, later: Turn) -> Turn:
    """Checkpoints expire, and the lines that were learned from them must not."""
    written = {each.path: each for each in later.written}
    for each in earlier.written:
        if each.checkpoint and not (each.path in written and written[each.path].checkpoint):
            written[each.path] = each
    return replace(
        later,
        branch=(earlier.checkpoints and earlier.branch) or later.branch or earlier.branch,
        written=tuple(written.values()),
        checkpoints=tuple(dict.fromkeys((*earlier.checkpoints, *later.checkpoints))),
    )
