"""The behaviors and rules that rest on code which a change alters. It needs no model."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from jouet.checkout import Checkout
from jouet.learning.behaviors.sides import Sides
from jouet.notes import freshness, index
from jouet.notes.code import Code
from jouet.notes.record import Kind, Note, Place
from jouet.notes.serving import BINDING_KINDS
from jouet.records import Record
from jouet.text import printable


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


def touched(checkout: Checkout, typed_range: str | None) -> Report:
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
            old, new = (freshness.version(outline, symbol) for outline in sides.outlines(path))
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
