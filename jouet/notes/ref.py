"""Noticing that the notes have changed, without the cost of asking git."""

from __future__ import annotations

from jouet import refs
from jouet.places import Worktree

COLLECTION = "notes"


def mark(worktree: Worktree) -> bytes:
    return refs.mark(worktree, COLLECTION)
