"""Define a wind note: one thing that keeps happening, and the change that is suggested."""

from __future__ import annotations

import hashlib
import json
from typing import Literal

import msgspec

from jouet.base.records import Moment, Record

State = Literal["pending", "adopted", "dismissed", "lapsed", "withdrawn"]

KEY_LENGTH = 20
FINALITY: dict[State, int] = {
    "pending": 0,
    "lapsed": 1,
    "withdrawn": 1,
    "adopted": 2,
    "dismissed": 2,
}


class RuleDraft(Record, frozen=True):
    name: str
    toml: str
    lua: str | None = None


class TaskDraft(Record, frozen=True):
    name: str
    run: str
    file: Literal["local", "shared"]
    """Which file jouet suggests. The choice is the user's."""
    why: str
    """The reason for that suggestion, as a clause."""
    description: str = ""
    depends: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()


class Proposal(Record, frozen=True):
    """A change that a reviewer or a repeated instruction calls for. `noticed` is its title."""

    kind: str
    scope: str
    why: str
    draft: str
    session: str
    evidence: tuple[str, ...] = ()
    target: str | None = None
    """The memory that it would change."""


class Note(Record, frozen=True, kw_only=True):
    key: str
    """From `key_of`, so that the same pattern has the same key in every clone."""
    kind: str
    """A name in `kinds.KINDS`."""
    noticed: str
    """What was seen, as a sentence without its full stop."""
    created: Moment
    state: State = "pending"
    decided: Moment | None = None
    repository: str | None = None
    """The repository that it is about, as the ledger names it. None if it is user-wide."""
    shapes: tuple[str, ...] = ()
    count: int = 0
    sessions: int = 0
    draft: RuleDraft | None = None
    task: TaskDraft | None = None
    memory: str | None = None
    """The path of the memory that may be stale."""
    review: str | None = None
    """The id of the session that is worth reviewing."""
    proposal: Proposal | None = None
    adopted_as: str | None = None
    """The name of the rule or task that it became."""
    revision: int = 0
    """How often it was changed. This orders its versions, which a clock can't be trusted to do."""

    def quotes(self, session: str) -> bool:
        if not self.proposal:
            return self.review == session
        return self.proposal.session == session or cited(session) in self.proposal.why


def cited(session: str, line: int | str = "") -> str:
    """Name a line of a session's transcript, as a note does before it quotes that."""
    return f"{session[:8]} L{line}"


def key_of(kind: str, *pattern: str) -> str:
    """`pattern` must hold no path of this machine."""
    return hashlib.sha256(json.dumps([kind, *pattern]).encode()).hexdigest()[:KEY_LENGTH]


def prevailing(*versions: Note) -> Note:
    """A decision beats none, and then the later change wins. Every clone picks the same one."""

    def weight(note: Note) -> tuple[object, ...]:
        decided = note.decided.timestamp() if note.decided else 0
        return FINALITY[note.state], note.revision, decided, msgspec.json.encode(note)

    return max(versions, key=weight)
