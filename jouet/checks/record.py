"""One run of a test, lint or build command."""

from __future__ import annotations

from typing import Literal

from jouet.records import Moment, Record


class Check(Record, frozen=True, kw_only=True):
    kind: Literal["test", "lint", "build"]
    command: str
    """As it can be run again from the top of the worktree."""
    result: Literal["passed", "failed", "unknown"]
    exit_code: int | None = None
    why_unknown: str | None = None
    at: Moment
    """When it started."""
    session: str | None = None
    worktree: str
    fingerprint: str | None = None
    """Of the tree that it ran on. None if that is in doubt."""
