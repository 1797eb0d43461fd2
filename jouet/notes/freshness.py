"""Decide whether the code that a note depends on has changed in this worktree."""

from __future__ import annotations

from typing import Literal

from msgspec.structs import replace

from jouet.base.records import Record
from jouet.notes.code import Code, How, difference, holds, version
from jouet.notes.record import Dep, Note, Objection, Place

Status = Literal["fresh", "stale", "invalid", "violated", "broken", "dated"]
"""A note is `dated` if it is a decision that names no code, so that nothing can check it."""


class Change(Record, frozen=True):
    path: str
    symbol: str | None
    how: How

    @property
    def pointer(self) -> str:
        return Place(self.path, self.symbol).pointer

    def __str__(self) -> str:
        return f"{self.pointer} ({self.how.replace('_', ' ')})"


class Move(Record, frozen=True):
    dep: Dep
    path: str
    """Where it is now."""


class Verdict(Record, frozen=True):
    status: Status
    changed: tuple[Change, ...] = ()
    moved: tuple[Move, ...] = ()
    objection: Objection | None = None
    """Why it is violated or broken."""

    def path_of(self, dep: Dep) -> str:
        """Where `dep` is now, or was last."""
        return next((move.path for move in self.moved if move.dep == dep), dep.path)


def judge(code: Code, note: Note, *, follow: bool = True) -> Verdict:
    """Without `follow`, only moves that are known already count, and no process is started."""
    if not note.deps and note.kind == "rule":
        return Verdict("invalid" if note.retired else "dated")
    changed, moved = [], []
    for dep in note.deps:
        path, how = dep.path, difference(code, dep, dep.path)
        if how and not holds(code, dep, path) and (to := moved_to(code, note, dep, follow)):
            path, how = to, difference(code, dep, to)
            moved.append(Move(dep, to))
        if how:
            changed.append(Change(path, dep.symbol, how))
    verdict = Verdict("stale" if changed else "fresh", tuple(changed), tuple(moved))
    if note.retired and (changed or note.retired.everywhere):
        return replace(verdict, status="invalid")
    if objection := _standing(code, note, verdict):
        status = "broken" if note.kind == "skill" else "violated"
        return replace(verdict, status=status, objection=objection)
    return verdict


def moved_to(code: Code, note: Note, dep: Dep, search: bool) -> str | None:
    """Find the file that holds `dep` now. Most calls never get here, so the search loads late."""
    from jouet.notes.moved_code import Moves

    if Moves not in code.helpers:
        code.helpers[Moves] = Moves(code)
    moves: Moves = code.helpers[Moves]
    return moves.find(note, dep, search=search)


def fingerprint(code: Code, note: Note) -> str:
    """Of the note's deps as they are now, wherever they have moved to."""
    return _fingerprint(code, note, judge(code, note))


def _standing(code: Code, note: Note, verdict: Verdict) -> Objection | None:
    """An objection to a skill stands until it is cleared, and one to code while that is so."""
    if not note.objections:
        return None
    if note.kind == "skill":
        return note.objections[-1]
    now = _fingerprint(code, note, verdict)
    return next((each for each in reversed(note.objections) if each.code == now), None)


def _fingerprint(code: Code, note: Note, verdict: Verdict) -> str:
    import hashlib

    versions = (
        (dep.symbol or "", version(code.outline(verdict.path_of(dep)), dep.symbol))
        for dep in note.deps
    )
    return hashlib.sha256(ascii(sorted(versions)).encode()).hexdigest()[:20]
