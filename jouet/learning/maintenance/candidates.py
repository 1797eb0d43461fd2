"""Pairs of notes that may say the same thing, found without asking anyone."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress

from jouet.learning.maintenance.traits import is_plain
from jouet.notes import semantic
from jouet.notes.index import Index
from jouet.notes.record import Note
from jouet.notes.search.terms import terms
from jouet.notes.semantic.client import Unavailable
from jouet.settings import NOTES_SEMANTIC

NEAR_COSINE = 0.75
NEAR_OVERLAP = 0.3
"""The words that two notes share, as a part of those that either has."""
COMMON_NOTES = 24
"""A word in more notes on one file than this suggests no pair, which keeps the cost linear."""


def pairs(index: Index) -> Iterator[tuple[Note, Note]]:
    """Those that share a file, the most alike first."""
    notes = {note.id: note for note in index.notes() if note.in_use and is_plain(note)}
    for one, other in _near(index, notes) if len(notes) > 1 else ():
        if one in notes and other in notes and _paths(notes[one]) & _paths(notes[other]):
            yield notes[one], notes[other]


def _near(index: Index, notes: Mapping[str, Note]) -> list[tuple[str, str]]:
    if index.caller.settings[NOTES_SEMANTIC]:
        with suppress(Unavailable):
            return [(p.first, p.second) for p in semantic.pairs(index.caller, index, NEAR_COSINE)]
    return by_words(notes)


def by_words(notes: Mapping[str, Note]) -> list[tuple[str, str]]:
    words = {
        id: set(terms("\n".join([note.title, *note.answers, note.body])).words)
        for id, note in notes.items()
    }
    earlier: dict[tuple[str, str], list[str]] = defaultdict(list)
    found = []
    for id, note in notes.items():
        groups = [earlier[path, word] for path in _paths(note) for word in words[id]]
        for other in {other for group in groups if len(group) <= COMMON_NOTES for other in group}:
            shared = len(words[id] & words[other])
            overlap = shared / (len(words[id]) + len(words[other]) - shared)
            if overlap >= NEAR_OVERLAP:
                found.append((-overlap, other, id))
        for group in groups:
            group.append(id)
    return [(one, other) for _, one, other in sorted(found)]


def _paths(note: Note) -> set[str]:
    return {dep.path for dep in note.deps}
