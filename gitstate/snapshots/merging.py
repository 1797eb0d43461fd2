"""Three-way merges of one path's content and mode."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

from gitstate.repository import Repository

Value = TypeVar("Value")


class Clash(Exception):
    """This path can't be restored without losing something."""


def pick(base: Value, ours: Value, theirs: Value) -> Value:
    """The side that changed, if only one did or both agree."""
    if theirs in (base, ours):
        return ours
    if ours == base:
        return theirs
    raise Clash


class Merger:
    def __init__(self, repository: Repository, scratch: Path) -> None:
        self._repository = repository
        self._scratch = scratch

    def blobs(self, base: str, ours: str, theirs: str) -> str:
        """Merge three blobs into a new one."""
        try:
            return pick(base, ours, theirs)
        except Clash:
            texts = (self._git("cat-file", "blob", id) for id in (base, ours, theirs))
            return self._store(self._texts(*texts), "--no-filters")

    def files(self, path: str, base: str, ours: bytes, theirs: bytes) -> bytes:
        """Merge two working files that grew from the blob `base`.

        Raw bytes come first, since a clean filter may drop something. Where they clash, the
        cause may be only line endings, so we merge what git would store.
        """
        try:
            return self._texts(self._smudged(path, base), ours, theirs)
        except Clash:
            our_id, their_id = (self._store(data, f"--path={path}") for data in (ours, theirs))
            merged = self.blobs(base, our_id, their_id)
            return ours if merged == our_id else self._smudged(path, merged)

    def _texts(self, base: bytes, ours: bytes, theirs: bytes) -> bytes:
        try:
            return pick(base, ours, theirs)
        except Clash:
            sides = {"ours": ours, "base": base, "theirs": theirs}
            for name, data in sides.items():
                (self._scratch / name).write_bytes(data)
            return self._git("merge-file", "-p", *(str(self._scratch / name) for name in sides))

    def _smudged(self, path: str, id: str) -> bytes:
        return self._git("cat-file", "--filters", f"--path={path}", id)

    def _store(self, data: bytes, option: str) -> str:
        command = ("-c", "core.safecrlf=false", "hash-object", "-w", "--stdin", option)
        return self._repository.git(*command, stdin=data).decode().strip()

    def _git(self, *args: str) -> bytes:
        """A failure is a conflict, a binary file or a blob that we don't have."""
        done = self._repository.attempt(*args)
        if done.returncode:
            raise Clash
        return done.stdout
