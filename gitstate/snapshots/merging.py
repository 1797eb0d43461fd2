"""Three-way merges of one path's content and mode."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gitstate.repository import Repository

RECEIPTS = "gitstate-merged"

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
    """Merges a saved change at most once.

    Among repeated lines, git may apply a change again to a text that already has it. So each
    merge leaves a receipt in the worktree's git dir: a hash of the change and its result.
    """

    def __init__(self, repository: Repository, scratch: Path) -> None:
        self._repository = repository
        self._scratch = scratch
        self._book = repository.git_dir / RECEIPTS
        self._receipts = set(self._book.read_bytes().split() if self._book.exists() else ())
        self._new: list[bytes] = []

    def keep_receipts(self) -> None:
        """Call before the merges are put in place. Failing here is no reason to stop."""
        if self._new:
            with suppress(OSError), self._book.open("ab") as book:
                book.writelines(receipt + b"\n" for receipt in self._new)

    def blobs(self, base: str, ours: str, theirs: str) -> str:
        """Merge three blobs into a new one."""
        if _receipt(base, ours.encode(), theirs.encode()) in self._receipts:
            return ours
        merged = self._blobs(base, ours, theirs)
        self._new.append(_receipt(base, merged.encode(), theirs.encode()))
        return merged

    def files(self, path: str, base: str, ours: bytes, theirs: bytes) -> bytes:
        """Merge two working files that grew from the blob `base`."""
        if _receipt(base, ours, theirs) in self._receipts:
            return ours
        merged = self._files(path, base, ours, theirs)
        self._new.append(_receipt(base, merged, theirs))
        return merged

    def _blobs(self, base: str, ours: str, theirs: str) -> str:
        try:
            return pick(base, ours, theirs)
        except Clash:
            texts = (self._git("cat-file", "blob", id) for id in (base, ours, theirs))
            return self._store(self._texts(*texts), "--no-filters")

    def _files(self, path: str, base: str, ours: bytes, theirs: bytes) -> bytes:
        # Raw bytes come first, since a clean filter may drop something. Where they clash, the
        # cause may be only line endings, so we merge what git would store.
        try:
            return self._texts(self._smudged(path, base), ours, theirs)
        except Clash:
            our_id, their_id = (self._store(data, f"--path={path}") for data in (ours, theirs))
            merged = self._blobs(base, our_id, their_id)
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


def _receipt(base: str, result: bytes, theirs: bytes) -> bytes:
    parts = b"".join(hashlib.sha256(part).digest() for part in (base.encode(), result, theirs))
    return hashlib.sha256(parts).hexdigest().encode()
