"""Keep what jouet notices about its own faults, until `jouet share` offers to post it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.locks import locked
from jouet.base.records import Record, redacted
from jouet.base.text import printable, shorten

if TYPE_CHECKING:
    from jouet.wind.digest.record import Digest, Signal

MAX_IDEAS = 100
MAX_SEEN = 1000
MAX_TITLE = 120
MAX_TEXT = 4000
PATIENCE_SECONDS = 5.0


class Proposed(Record, frozen=True):
    """A change to jouet, in words."""

    title: str
    text: str
    source: str
    """Where it came from. This is never posted."""
    project: str | None = None
    """The folder it came from, whose names a draft hides. This is never posted."""


class Seen(Record, frozen=True):
    """One signal at one place in one session."""

    signal: str
    command: str
    """A shape, such as `jouet pr status --json`."""
    detail: str
    session: str
    place: str


class Kept(msgspec.Struct):
    """The newest of each, oldest first."""

    proposed: list[Proposed] = []
    seen: list[Seen] = []


def record(
    caller: Caller, *, title: str, text: str, source: str, project: str | None = None
) -> None:
    """Keep an idea, in place of any that has its title."""
    idea = redacted(Proposed(title, text.strip(), source))
    title = shorten(printable(" ".join(idea.title.split())), MAX_TITLE)
    with _changing(caller) as kept:
        others = [each for each in kept.proposed if each.title != title]
        idea = Proposed(title, shorten(idea.text, MAX_TEXT), idea.source, project)
        kept.proposed = [*others, idea][-MAX_IDEAS:]


def count(caller: Caller, digests: Iterable[Digest]) -> None:
    """Keep the digests' signals, each once for its session and line."""
    new = [_seen(digest.id, signal) for digest in digests for signal in digest.jouet]
    if new:
        with _changing(caller) as kept:
            once = {(seen.signal, seen.session, seen.place): seen for seen in [*kept.seen, *new]}
            kept.seen = list(once.values())[-MAX_SEEN:]


def read(caller: Caller) -> Kept:
    return files.read_state(_path(caller), Kept, "correct or remove that file") or Kept()


def _seen(session: str, signal: Signal) -> Seen:
    from jouet import shell

    shapes = {
        each.shape for each in shell.parse(signal.command).commands if each.program == "jouet"
    }
    # Of several commands on one line, a digest doesn't say which it was.
    shape = shapes.pop() if len(shapes) == 1 else "jouet"
    return Seen(signal.kind, shape, signal.detail, session, f"L{signal.lines[0]}")


@contextmanager
def _changing(caller: Caller) -> Iterator[Kept]:
    with locked(_path(caller).with_suffix(".flock"), PATIENCE_SECONDS):
        yield (kept := read(caller))
        files.replace(_path(caller), msgspec.json.encode(kept))


def _path(caller: Caller) -> Path:
    return caller.places.state / "ideas.json"
