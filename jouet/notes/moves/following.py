"""Where a dep went. `tracing` asks git, and its answers are kept for as long as they hold."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from jouet import symbols
from jouet.notes.code import Code, is_plain
from jouet.notes.freshness import difference, holds
from jouet.notes.moves.worktree_state import WorktreeState
from jouet.notes.record import Dep, Note

if TYPE_CHECKING:
    from jouet.notes.moves.tracing import Tracer

MOVED_FROM = "moved from "
"""With a dep's old pointer, the reason that a note's history gives when it takes up a move."""


class Answer(msgspec.Struct, array_like=True):
    path: str | None
    state: str | None
    """What it was worked out from: git's state for a move, or else the whole worktree's."""


class Moves:
    def __init__(self, code: Code) -> None:
        self._code = code
        self._now = WorktreeState(code)
        self._answered: dict[tuple[Dep, str | None], str | None] = {}

    def of(self, note: Note, dep: Dep, *, search: bool) -> str | None:
        """The file that holds `dep` now, changed or not, given that its own no longer does."""
        if not is_plain(dep.path):
            return None
        for former in _former_paths(note, dep):
            if holds(self._code, dep, former):
                return former
        question = (dep, note.verified_commit)
        if question not in self._answered:
            if not search:
                return self._answer(*question, search=False)
            self._answered[question] = self._answer(*question, search=True)
        return self._answered[question]

    def _answer(self, dep: Dep, commit: str | None, *, search: bool) -> str | None:
        question = (str(self._code.worktree.root), dep.pointer, dep.hashes, commit)
        key = f"move {symbols.VERSION} {question}"
        known = self._code.cache.get(key, Answer)
        if not search:
            path = known.path if known else None
            return path if path and self._code.exists(path) else None
        if known and known.state and known.state == self._state(dep, known.path):
            return known.path
        # Both states are taken first, so that an edit during the search voids its answer.
        self._now.take(self._tracer.watched)
        path = self._tracer.trace(dep, commit)
        self._code.cache.put(key, Answer(path, self._state(dep, path)))
        return path

    def _state(self, dep: Dep, path: str | None) -> str | None:
        if path and not difference(self._code, dep, path):
            return self._now.git
        return self._now.worktree

    @cached_property
    def _tracer(self) -> Tracer:
        from jouet.notes.moves.tracing import Tracer

        return Tracer(self._code)


def _former_paths(note: Note, dep: Dep) -> list[str]:
    """Where the note says that `dep` used to be, as it still is on an older branch."""
    ending = f"{f':{dep.symbol}' if dep.symbol else ''} to "
    moves = (past.why for past in reversed(note.history) if past.why.startswith(MOVED_FROM))
    paths, trail = [], {dep.path}
    for why in moves:
        old, _, new = why.removeprefix(MOVED_FROM).partition(ending)
        if new in trail:
            paths.append(old)
            trail.add(old)
    return paths
