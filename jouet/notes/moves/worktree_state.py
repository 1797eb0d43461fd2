"""Telling without git whether anything in a worktree has changed since it was last searched."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from functools import cached_property
from zlib import crc32

from jouet.notes.code import Code, stamp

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
