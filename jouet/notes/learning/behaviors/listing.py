"""List the behaviors, and the notes that could become one."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.records import Record
from jouet.base.text import code, literal, printable
from jouet.notes import index, usage
from jouet.notes.answer import Served
from jouet.notes.freshness import judge
from jouet.notes.record import Note

MOST_RULES = 12
GENERATED = "<!-- Written by `jouet notes behavior md`. Edits here are overwritten. -->"


class Candidate(Record, frozen=True):
    id: str
    title: str
    body: str
    deps: tuple[str, ...]
    source: str
    acted_on: int = 0
    """In how many sessions."""


class Candidates(NamedTuple):
    drafts: list[Candidate]
    rules: list[Candidate]
    more_rules: int


def behaviors(caller: Caller) -> list[Served]:
    """The fixed ones first, and then the oldest."""

    def find(notes: index.Index) -> list[Served]:
        active = (
            n for n in notes.notes() if n.kind == "behavior" and not (n.archived or n.proposed)
        )
        ordered = sorted(active, key=lambda note: not note.fixed)
        return [Served.of(note, judge(notes.code, note)) for note in ordered]

    return index.using(caller, find)


def candidates(caller: Caller) -> Candidates:
    """The drafts, and the fresh rules, of which those that sessions acted on come first."""
    assessed = (entry for entry in usage.entries(caller) if isinstance(entry, usage.Assessed))
    uses = {(each.id, each.session) for each in assessed if each.verdict == "confirmed"}
    acted_on = Counter(id for id, _ in uses)

    def find(notes: index.Index) -> Candidates:
        kept = [note for note in notes.notes() if not (note.archived or note.retired)]
        rules = [n for n in kept if n.kind == "rule" and judge(notes.code, n).status == "fresh"]
        rules.sort(key=lambda note: (-acted_on[note.id], -note.confidence))
        return Candidates(
            [_candidate(note, 0) for note in kept if note.proposed],
            [_candidate(note, acted_on[note.id]) for note in rules[:MOST_RULES]],
            len(rules[MOST_RULES:]),
        )

    return index.using(caller, find)


def markdown(found: Sequence[Served]) -> str:
    """It leaves out each status, which is of one worktree, so that the file can be committed."""
    parts = [f"{GENERATED}\n# What this system must do"]
    for heading, fixed in (("Fixed behaviors", True), ("Mutable behaviors", False)):
        if sections := ["\n".join(_section(note)) for note in found if note.fixed == fixed]:
            parts += [f"## {heading}", *sections]
    return "\n\n".join(parts if found else [*parts, "No behavior has been written down."])


def _section(note: Served) -> Iterator[str]:
    yield f"### {literal(note.title)}\n"
    # In a quotation, a body's headings and open fences end where the body does.
    yield from (f"> {printable(line)}".rstrip() for line in note.body.expandtabs(4).splitlines())
    places = (dep.pointer for dep in note.deps)
    yield f"\nUpheld in {', '.join(map(code, places))} (note {code(note.id)})."


def _candidate(note: Note, acted_on: int) -> Candidate:
    deps = tuple(dep.pointer for dep in note.deps)
    return Candidate(note.id, note.title, note.body, deps, str(note.source), acted_on)
