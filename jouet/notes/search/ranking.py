"""Putting notes in order for a request: BM25 proposes a few, and the gate weighs each."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from jouet.notes.record import DEFAULT_CONFIDENCE, Note
from jouet.notes.search import gate, tables
from jouet.notes.search.evidence import Evidence, gather
from jouet.notes.search.excerpt import excerpt
from jouet.notes.search.query import Query
from jouet.notes.search.terms import terms

if TYPE_CHECKING:
    from jouet.notes.index import Index
    from jouet.notes.semantic import Meaning

CANDIDATES = 12
NEAREST_CANDIDATES = 4
POSTINGS = 1000
"""How many notes BM25 scores for each one that is asked for, which bounds a search's time."""
MOST_SERVED = 4
NEAR_IN_MEANING = 0.25
"""The cosine from which a note that shares no word with a query is listed."""
TIE = 0.3
ALIKE = 0.8
"""The share of the best note's evidence that a note must have too, to tie with it."""
FURTHER = 1.0
"""The score that a note needs once another is served, since most requests have one subject."""

# These are added to a note's score.
CONFIDENCE = 2.0
BINDING = 0.1
BINDING_KINDS = ("rule", "behavior")
LINKED = 0.5


class Match(NamedTuple):
    note: Note
    score: float
    """Above 0 if it passes the gate."""


class Candidate(NamedTuple):
    note: Note
    score: float
    evidence: Evidence


def relevant(index: Index, request: str, meaning: Meaning | None = None) -> list[Match]:
    """The notes worth serving unasked, best first, whatever their freshness. Often none."""
    query = Query.of(index, request)
    passed = [each for each in _ranked(index, query, meaning, None, 1) if each.score > 0]
    chosen = passed[:1]
    for candidate in passed[1:]:
        if _ties(candidate, chosen[0]) or _adds(query, candidate, chosen):
            chosen.append(candidate)
    return [Match(note, score) for note, score, _ in chosen[:MOST_SERVED]]


def wide(
    index: Index, query: str, *, kind: str | None = None, limit: int, meaning: Meaning | None = None
) -> list[Match]:
    """The notes that match at all, best first."""
    ranked = _ranked(index, Query.of(index, query), meaning, kind, limit)
    return [Match(note, score) for note, score, _ in ranked[:limit]]


def overlaps(index: Index, request: str) -> bool:
    """Whether any note shares a word with `request`, which is quicker to tell than which."""
    return tables.has_any(index.db, set(terms(excerpt(request)).words))


def _ranked(
    index: Index, query: Query, meaning: Meaning | None, kind: str | None, wanted: int
) -> list[Candidate]:
    postings = POSTINGS * wanted
    rows = tables.best_rows(
        index.db, query.rarest(postings), kind=kind, most=CANDIDATES + wanted, scanned=postings
    )
    cosines = meaning.nearest if meaning else {}
    near = (row for row, cosine in cosines.items() if cosine >= NEAR_IN_MEANING)
    rows += islice(near, NEAREST_CANDIDATES + wanted)
    notes = {row: note for row, note in index.by_rows(rows).items() if kind in (None, note.kind)}
    found = []
    for row, evidence in gather(query, tables.entries(index.db, notes)).items():
        score = gate.score(evidence, query, cosines.get(row, meaning.mean) if meaning else None)
        found.append(Candidate(notes[row], score + _standing(notes[row]), evidence))
    return sorted(found, key=lambda candidate: (-candidate.score, candidate.note.id))


def _standing(note: Note) -> float:
    """Missing a rule costs more than missing a map, and a doubted note needs more evidence."""
    binding = BINDING if note.kind in BINDING_KINDS else 0
    return binding + CONFIDENCE * (note.confidence - DEFAULT_CONFIDENCE)


def _ties(candidate: Candidate, best: Candidate) -> bool:
    """Whether the two match as well and for the same reasons. One of them may be stale."""
    missed = best.evidence.beyond(candidate.evidence).strength
    return candidate.score > best.score - TIE and missed <= (1 - ALIKE) * best.evidence.strength


def _adds(query: Query, candidate: Candidate, chosen: list[Candidate]) -> bool:
    """Whether it passes the gate on the part of the request that the better notes leave."""
    own = candidate.evidence
    for better in chosen:
        own = own.beyond(better.evidence)
    note = candidate.note
    linked = any(note.id in other.links or other.id in note.links for other, _, _ in chosen)
    score = gate.score(own, query) + _standing(note)
    return score + (LINKED if linked else 0) > FURTHER
