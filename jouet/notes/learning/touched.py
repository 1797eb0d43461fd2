"""List the behaviors and rule notes whose code a change alters. It needs no model."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from functools import cache, cached_property
from typing import Literal

from jouet.base.errors import NotFound, Usage
from jouet.base.records import Record
from jouet.base.text import code as quote
from jouet.base.text import printable, unicode
from jouet.notes import freshness, index, project_files
from jouet.notes.code import Code, version
from jouet.notes.record import Kind, Note, Place
from jouet.notes.serving import BINDING_KINDS
from jouet.notes.symbols import Outline
from jouet.store.checkout import Checkout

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
            if not (tip := project_files.default_branch(checkout.repository)):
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
    if commit := project_files.named(checkout.repository, name):
        return commit
    raise NotFound(f"there is no commit {quote(name)}", hint=f"check its spelling; {DEEPEN}")


def _fork(checkout: Checkout, one: str, other: str) -> str:
    if base := checkout.repository.attempt("merge-base", one, other).stdout.decode().strip():
        return base
    raise NotFound(f"{one[:12]} and {other[:12]} have no commit in common here", hint=DEEPEN)


class Touch(Record, frozen=True):
    path: str
    symbol: str | None
    how: Literal["changed", "removed", "added"]

    def __str__(self) -> str:
        return f"{Place(self.path, self.symbol).pointer} ({self.how})"


class Touched(Record, frozen=True):
    id: str
    kind: Kind
    title: str
    body: str
    changed: tuple[Touch, ...]
    fixed: bool = False


class Report(Record, frozen=True):
    notes: list[Touched]
    """Fixed behaviors, other behaviors, and then rules."""
    considered: int
    base: str
    head: str | None
    """None for the worktree."""
    damaged: list[str]


def touched_notes(checkout: Checkout, typed_range: str | None) -> Report:
    code = Code(checkout.caller)
    sides = Sides.of(checkout, code, typed_range)
    stored, damaged = index.using(checkout.caller, lambda notes: (notes.notes(), notes.damaged()))
    binding = sorted(
        (note for note in stored if note.kind in BINDING_KINDS and note.in_use),
        key=lambda note: (not note.fixed, BINDING_KINDS.index(note.kind)),
    )
    found = [
        Touched(note.id, note.kind, note.title, note.body, changed, note.fixed)
        for note in binding
        if (changed := tuple(_touches(code, sides, note)))
    ]
    code.save()
    return Report(found, len(binding), sides.before, sides.after, damaged)


def render(report: Report) -> str:
    if not report.considered:
        return "No behavior or rule is stored in this clone. A clone doesn't fetch notes by itself."
    if not report.notes:
        return f"No behavior or rule is touched, of {report.considered}."
    return "\n\n".join("\n".join(map(printable, _lines(note))) for note in report.notes)


def _touches(code: Code, sides: Sides, note: Note) -> Iterator[Touch]:
    # A dep that moved some time ago is at neither side's old path.
    moved = [(move.path, move.dep.symbol) for move in freshness.judge(code, note).moved]
    for path, symbol in dict.fromkeys([*((dep.path, dep.symbol) for dep in note.deps), *moved]):
        if path in sides.files:
            old, new = (version(outline, symbol) for outline in sides.outlines(path))
            if old != new:
                yield Touch(
                    path, symbol, "changed" if old and new else "removed" if old else "added"
                )


def _lines(note: Touched) -> Iterator[str]:
    yield f"## {note.title} ({'FIXED ' * note.fixed}{note.kind} {note.id})"
    if note.fixed:
        yield from (f"  {line}".rstrip() for line in note.body.expandtabs(4).splitlines())
    yield f"Touched: {', '.join(map(str, note.changed))}"
    if note.fixed:
        yield "Make sure that it still holds. Once merged, the code is the truth and it is revised."
