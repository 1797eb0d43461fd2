"""A wind note: one thing that keeps happening, and the change that was drafted for it."""

from __future__ import annotations

import hashlib
import json
from typing import Literal

from jouet.records import Moment, Record

State = Literal["pending", "adopted", "dismissed", "lapsed"]

KEY_LENGTH = 20


class RuleDraft(Record):
    name: str
    toml: str
    lua: str | None = None


class TaskDraft(Record):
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


class Note(Record, kw_only=True):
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
    """The root of a worktree of the repository that it is about. None if it is user-wide."""
    shapes: tuple[str, ...] = ()
    count: int = 0
    sessions: int = 0
    draft: RuleDraft | None = None
    task: TaskDraft | None = None
    adopted_as: str | None = None
    """The name of the rule or task that it became."""


def key_of(kind: str, *pattern: str) -> str:
    """`pattern` must hold no path of this machine."""
    return hashlib.sha256(json.dumps([kind, *pattern]).encode()).hexdigest()[:KEY_LENGTH]
