"""Follow a note's dependency to the file that holds it now, and cache the answer.

`trace_moves` asks git, and its answers are kept for as long as they hold.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec

from jouet.notes import symbols
from jouet.notes.code import Code, difference, holds, is_plain, stamp
from jouet.notes.record import Dep, Note

if TYPE_CHECKING:
    from jouet.notes.trace_moves import Tracer

GIT_FILES = ("HEAD", "logs/HEAD", "index")


class WorktreeState:
    """A state is a digest of stamps, or None while some file is too young to have one."""

    def __init__(self, code: Code) -> None:
        self._code = code
        self._key = f"survey {code.worktree.root}"
        self._taken = False
        self.git = _digest(os.fsencode(code.worktree.git_dir), map(os.fsencode, GIT_FILES))

    @cached_property
    def worktree(self) -> str | None:
        """A new file shows in the stamp of its folder, so the last list of paths will do."""
        paths = self._code.cache.get(self._key, list[bytes])
        return self._state(paths) if paths else None

    def take(self, watched: Callable[[], list[bytes]]) -> None:
        """List the worktree's files and folders afresh, once."""
        if not self._taken:
            self._taken = True
            paths = watched()
            self._code.cache.put(self._key, paths)
            self.worktree = self._state(paths) if paths else None

    def _state(self, paths: list[bytes]) -> str | None:
        files = _digest(os.fsencode(self._code.worktree.root), paths)
        return f"{self.git} {files}" if self.git and files else None


def _digest(folder: bytes, paths: Iterable[bytes]) -> str | None:
    """A checksum, because loading hashlib would cost more than the rest of a warm check."""
    digest = 0
    for path in paths:
        try:
            now = stamp(os.lstat(folder + b"/" + path))
        except OSError:
            now = "missing"
        if now is None:
            return None
        digest = crc32(f"{now}\n".encode(), digest)
    return f"{digest:08x}"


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

    def find(self, note: Note, dep: Dep, *, search: bool) -> str | None:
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
        from jouet.notes.trace_moves import Tracer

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
