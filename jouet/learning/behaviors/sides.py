"""The two sides of a change, and the files that differ between them."""

from __future__ import annotations

import os
import re
from functools import cache, cached_property

from jouet.checkout import Checkout
from jouet.errors import NotFound, Usage
from jouet.notes import commits
from jouet.notes.code import Code
from jouet.symbols import Outline
from jouet.text import code as quote
from jouet.text import unicode

RANGE = re.compile(r"(?P<left>.*?)(?P<dots>\.{2,3})(?P<right>.*)")
DEEPEN = "a shallow clone needs `git fetch --unshallow`"
FILE_MODE = b"100"

Blobs = tuple[str | None, str | None]


class Sides:
    """A commit, and another commit or else the worktree."""

    def __init__(self, checkout: Checkout, code: Code, before: str, after: str | None) -> None:
        self.before = before
        self.after = after
        self._git = checkout.repository.git
        self._code = code
        self.outlines = cache(self._outlines)

    @classmethod
    def of(cls, checkout: Checkout, code: Code, typed: str | None) -> Sides:
        """As `git diff` reads a range. With none, all since the default branch was left."""
        if not typed:
            if not (tip := commits.default_branch(checkout.repository)):
                raise NotFound("found no default branch", hint="give a range, such as BASE...HEAD")
            return cls(checkout, code, _fork(checkout, tip, _commit(checkout, "HEAD")), None)
        if typed.startswith("-"):
            raise Usage(f"{quote(typed)} is not a range", hint="give A..B, A...B or one commit")
        if not (parts := RANGE.fullmatch(typed)):
            return cls(checkout, code, _commit(checkout, typed), None)
        left, right = (_commit(checkout, parts[side] or "HEAD") for side in ("left", "right"))
        before = _fork(checkout, left, right) if parts["dots"] == "..." else left
        return cls(checkout, code, before, right)

    @cached_property
    def files(self) -> dict[str, Blobs]:
        """Those that may differ. A renamed file is here under both of its names."""
        options = ("--raw", "-z", "--no-renames", "--no-abbrev", self.before)
        if self.after:
            raw, untracked = self._git("diff-tree", "-r", *options, self.after, "--"), b""
        else:
            raw = self._git("diff-index", *options, "--")  # `git diff` would write the index.
            untracked = self._git("ls-files", "-z", "--others", "--exclude-standard")
        found: dict[bytes, Blobs] = dict.fromkeys(untracked.split(b"\0")[:-1], (None, None))
        fields = raw.split(b"\0")[:-1]
        for entry, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old, new, _ = entry.lstrip(b":").split()
            found[path] = (_blob(old_mode, old), _blob(new_mode, new))
        return {unicode(os.fsdecode(path)): blobs for path, blobs in found.items()}

    def _outlines(self, path: str) -> tuple[Outline | None, Outline | None]:
        old, new = self.files[path]
        after = self._outline(path, new) if self.after else self._code.outline(path)
        return self._outline(path, old), after

    def _outline(self, path: str, blob: str | None) -> Outline | None:
        return self._code.outline_of(path, self._git("cat-file", "blob", blob)) if blob else None


def _blob(mode: bytes, id: bytes) -> str | None:
    return id.decode() if mode.startswith(FILE_MODE) else None


def _commit(checkout: Checkout, name: str) -> str:
    if commit := commits.named(checkout.repository, name):
        return commit
    raise NotFound(f"there is no commit {quote(name)}", hint=f"check its spelling; {DEEPEN}")


def _fork(checkout: Checkout, one: str, other: str) -> str:
    if base := checkout.repository.attempt("merge-base", one, other).stdout.decode().strip():
        return base
    raise NotFound(f"{one[:12]} and {other[:12]} have no commit in common here", hint=DEEPEN)
