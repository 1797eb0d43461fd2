"""Define a code note as it is stored, and find one by the start of its id."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal

from jouet.base.errors import NotFound, Usage
from jouet.base.records import Moment, Record
from jouet.base.text import printable, shorten, some

SHORTEST_PREFIX = 4
MAX_SHOWN = 40


def the_one(typed: str, ids: Iterable[str]) -> str:
    fitting = sorted(id for id in ids if id.startswith(typed))
    if typed in fitting:
        return typed
    if not fitting or len(typed) < SHORTEST_PREFIX:
        message = f"there is no note {printable(shorten(typed, MAX_SHOWN))}"
        raise NotFound(message, hint="`jouet notes list` shows them")
    if len(fitting) > 1:
        raise Usage(f"{typed} is the start of several ids: {some(fitting)}")
    return fitting[0]


Kind = Literal["map", "howto", "rule", "behavior", "skill"]
Origin = Literal["human", "agent", "pr", "commit", "doc"]

DEFAULT_CONFIDENCE = 0.8


class Place(Record, frozen=True):
    """A definition, or without `symbol` a whole file."""

    path: str
    symbol: str | None = None

    @property
    def pointer(self) -> str:
        return f"{self.path}:{self.symbol}" if self.symbol else self.path


class Dep(Place, frozen=True):
    hashes: tuple[str, ...] = ()
    """Each version of it for which the note's present text was verified, the newest last."""


class Source(Record, frozen=True):
    type: Origin
    ref: str | None = None
    """The session, pull request, commit or document."""

    def __str__(self) -> str:
        return f"{self.type} {self.ref}" if self.ref else self.type


class Revision(Record, frozen=True):
    """Something that happened to a note. It holds the text that it replaced, if any."""

    at: Moment
    why: str
    title: str | None = None
    body: str | None = None


class Archival(Record, frozen=True):
    at: Moment
    why: str


class Retirement(Record, frozen=True):
    at: Moment
    why: str
    everywhere: bool = False
    """Otherwise a change made it untrue, and it stays fresh wherever the code is as verified."""


class Objection(Record, frozen=True):
    """A verdict that the code breaks a behavior or a skill. It holds wherever the code is so."""

    at: Moment
    why: str
    code: str
    """A fingerprint of the version of the note's deps that was judged."""
    commit: str | None = None


class Note(Record, frozen=True):
    id: str
    kind: Kind
    title: str
    body: str
    deps: tuple[Dep, ...]
    source: Source
    confidence: float
    created_at: Moment
    updated_at: Moment
    """Of any field."""
    verified_at: Moment
    verified_commit: str | None = None
    answers: tuple[str, ...] = ()
    """The questions that it answers, as someone would ask them."""
    links: tuple[str, ...] = ()
    """The ids of notes that rest on the same code."""
    history: tuple[Revision, ...] = ()
    archived: Archival | None = None
    retired: Retirement | None = None
    phrasings: tuple[str, ...] = ()
    """More ways to ask for it, which a model wrote for the search alone."""
    unused: int = 0
    """Sessions that were served it and did nothing with it, since one last did."""
    fixed: bool = False
    """Of a behavior: breaking it is an error, and not only worth a warning."""
    proposed: bool = False
    """Of a behavior: it is a draft, which is not served or checked until a person accepts it."""
    objections: tuple[Objection, ...] = ()
    loaded_by: tuple[str, ...] = ()
    """Of an imported note: the agents that read its text anyway, in the file that it came from."""

    def is_loaded_by(self, agent: str | None) -> bool:
        """Whoever asks without being a known agent may have read nothing."""
        return agent in self.loaded_by

    @property
    def in_use(self) -> bool:
        """Whether it may be served in some worktree."""
        return not (self.archived or self.proposed or (self.retired and self.retired.everywhere))
