"""Whether the code that a note rests on is, in this worktree, as it was verified."""

from __future__ import annotations

from typing import Literal

from jouet.notes.code import Code
from jouet.notes.record import Dep, Note
from jouet.records import Record

Status = Literal["fresh", "stale", "invalid"]
How = Literal["changed", "symbol_not_found", "file_removed", "unparsed", "unreadable"]


class Change(Record, frozen=True):
    path: str
    symbol: str | None
    how: How

    @property
    def pointer(self) -> str:
        return f"{self.path}:{self.symbol}" if self.symbol else self.path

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


def judge(code: Code, note: Note, *, follow: bool = True) -> Verdict:
    """Without `follow`, only moves that are known already count, and no process is started."""
    changed, moved = [], []
    for dep in note.deps:
        path, how = dep.path, difference(code, dep, dep.path)
        if how and not holds(code, dep, path) and (to := code.moves.of(note, dep, search=follow)):
            path, how = to, difference(code, dep, to)
            moved.append(Move(dep, to))
        if how:
            changed.append(Change(path, dep.symbol, how))
    status: Status = "stale" if changed else "fresh"
    if note.retired and (changed or note.retired.everywhere):
        status = "invalid"
    return Verdict(status, tuple(changed), tuple(moved))


def difference(code: Code, dep: Dep, path: str) -> How | None:
    """How what is at `path` differs from every verified version of `dep`, if it does."""
    if (outline := code.outline(path)) is None:
        return "unreadable" if code.exists(path) else "file_removed"
    if not dep.symbol:
        return None if outline.hash in dep.hashes else "changed"
    # Only the exact name will do, or a method could stand in for a function that was removed.
    if (definition := outline.definitions.get(dep.symbol)) is None:
        return "symbol_not_found"
    if not definition.believed:
        return "unparsed"  # Its hash may match only because the parser cut it short.
    return None if definition.hash in dep.hashes else "changed"


def holds(code: Code, dep: Dep, path: str) -> bool:
    """Whether some version of `dep` is at `path`."""
    if dep.symbol and (outline := code.outline(path)):
        return dep.symbol in outline.definitions
    return code.exists(path)
