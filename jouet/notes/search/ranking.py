"""Rank notes for a request: BM25 proposes a few, and a score decides which are served."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from itertools import islice
from math import log
from typing import TYPE_CHECKING, NamedTuple

from msgspec import Struct

from jouet.notes import word_index
from jouet.notes.record import DEFAULT_CONFIDENCE, Note
from jouet.notes.search.query import Query, excerpt
from jouet.notes.word_index import FIELD_WEIGHTS, Entry
from jouet.search.terms import terms

if TYPE_CHECKING:
    from jouet.notes.index import Index
    from jouet.notes.semantic import Meaning

MESSAGE = 2.0
"""What a quoted message is worth, shared among the notes whose code has it."""
MOST_EXACT = 1.5


class Evidence(Struct, frozen=True):
    shared: dict[str, float]
    """What each shared term or message is worth."""
    exact: frozenset[str]
    """Those of them that are seldom shared by chance: names in the note's text, and messages."""
    size: int
    """How many terms the note's own text has."""

    @property
    def strength(self) -> float:
        return sum(self.shared.values())

    @property
    def exactness(self) -> float:
        return min(MOST_EXACT, sum(self.shared.get(key, 0) for key in self.exact))

    def beyond(self, other: Evidence) -> Evidence:
        """What this explains of the request that `other` doesn't."""
        gains = {key: worth - other.shared.get(key, 0) for key, worth in self.shared.items()}
        shared = {key: gain for key, gain in gains.items() if gain > 0}
        return Evidence(shared, self.exact, self.size)


def gather(query: Query, entries: Collection[Entry]) -> dict[int, Evidence]:
    """By row."""
    quotes = {
        entry.row: word_index.best(entry.messages.split("\n"), query.pairs) for entry in entries
    }
    sharers = Counter(template for template, _ in quotes.values())
    found = {}
    for entry in entries:
        held = [text.split() for text in (entry.subject, entry.body, entry.akin, entry.code)]
        fields = [query.terms.keys() & each for each in held]
        shared = {
            term: query.terms[term].weight * weight
            for field, weight in zip(fields, FIELD_WEIGHTS, strict=True)
            for term in sorted(field)
        }
        exact = {term for term in fields[0] | fields[1] if query.terms[term].is_name}
        template, sureness = quotes[entry.row]
        if sureness:
            shared[template] = MESSAGE * sureness / sharers[template]
            exact.add(template)
        found[entry.row] = Evidence(shared, frozenset(exact), len(held[0]) + len(held[1]))
    return found


# Whether a note is worth serving: it is when its score is above 0.
#
# A score is the log of a note's odds against serving nothing, moved so that the gate is at 0.
# `docs/development/measurements.md` says what the weights were fitted to, and how to test a change.

BRIEF_WORDS = 20
FEW_NOTES = 20
NEARLY_ALL = 8
"""A share that is raised to this power counts only when it is close to 1."""


class Signals(NamedTuple):
    strength: float
    exactness: float
    cosine: float
    breadth: float
    """The more a request says, the more of it some note matches by chance."""
    brevity: float
    """A request of a few words is most often a chore or a reply, and one word can mislead."""
    size: float
    """A long note matches more by chance."""
    notes: float
    """The more notes there are, the better the best of the chance matches is."""
    fewness: float
    """Among a handful, the right note is seldom there to beat one that is only on its topic.
    An exact name or message lessens this, and so does matching nearly all of the request."""
    constant: float


BY_WORDS = Signals(
    strength=6.7,
    exactness=1.3,
    cosine=0,
    breadth=-1.6,
    brevity=-1.0,
    size=-1.1,
    notes=-1.03,
    fewness=-2.9,
    constant=7.18,
)
WITH_MEANING = Signals(
    strength=3.2,
    exactness=2.0,
    cosine=11.8,
    breadth=-1.4,
    brevity=-3.7,
    size=0,
    notes=-0.94,
    fewness=-3.3,
    constant=1.83,
)


def gate_score(evidence: Evidence, query: Query, cosine: float | None = None) -> float:
    weights = BY_WORDS if cosine is None else WITH_MEANING
    found = signals(evidence, query, cosine or 0)
    return sum(signal * weight for signal, weight in zip(found, weights, strict=True))


def signals(evidence: Evidence, query: Query, cosine: float) -> Signals:
    explained = min(1, evidence.strength / query.breadth) if query.breadth else 0
    sureness = max(evidence.exactness / MOST_EXACT, explained**NEARLY_ALL)
    return Signals(  # What is added inside each logarithm flattens it for small values.
        strength=log(1 + evidence.strength),
        exactness=evidence.exactness,
        cosine=cosine,
        breadth=log(1 + query.breadth),
        brevity=max(0, 1 - query.length / BRIEF_WORDS),
        size=log(20 + evidence.size),
        notes=log(80 + query.among),
        fewness=max(0, 1 - query.among / FEW_NOTES) * (1 - sureness),
        constant=1,
    )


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
OWN_WORDS = 1.0
"""How far a note leads the rest, and the gate, when the request is its title or question."""
FALLBACK_COSINE = 0.35
RERANKED = 3
RERANK_FROM = -2.0
"""The cross-encoder is slow, so it reads no note that is further than this below the gate."""
RERANK_NEUTRAL = -8.0
RERANK_WEIGHT = 0.2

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


class Reranker(NamedTuple):
    scores: Callable[[Sequence[Note]], Sequence[float] | None]
    """The cross-encoder's score for each note, or None while it can't answer."""
    rescue: bool = False
    """Serve the best note that it turned down, if it turned them all down."""


def relevant(
    index: Index, request: str, meaning: Meaning | None = None, reranker: Reranker | None = None
) -> list[Match]:
    """The notes worth serving unasked, best first, whatever their freshness. Often none."""
    query = Query.of(index, request)
    ranked = _ranked(index, query, meaning, None, 1)
    if reranker and not any(_is_asked_for(each.note, query) for each in ranked):
        ranked = _reranked(ranked, reranker)
    passed = [each for each in ranked if each.score > 0]
    chosen = passed[:1]
    for candidate in passed[1:]:
        if _ties(candidate, chosen[0]) or _adds(query, candidate, chosen):
            chosen.append(candidate)
    return [Match(note, score) for note, score, _ in chosen[:MOST_SERVED]]


def nearest(index: Index, meaning: Meaning) -> list[Note]:
    """The one note that is nearest in meaning, if it is near at all."""
    rows = [row for row, cosine in meaning.nearest.items() if cosine >= FALLBACK_COSINE]
    return list(index.by_rows(rows[:1]).values())


def wide(
    index: Index, query: str, *, kind: str | None = None, limit: int, meaning: Meaning | None = None
) -> list[Match]:
    """The notes that match at all, best first."""
    ranked = _ranked(index, Query.of(index, query), meaning, kind, limit)
    return [Match(note, score) for note, score, _ in ranked[:limit]]


def overlaps(index: Index, request: str) -> bool:
    """Whether any note shares a word with `request`, which is quicker to tell than which."""
    return word_index.has_any(index.db, set(terms(excerpt(request)).words))


def _ranked(
    index: Index, query: Query, meaning: Meaning | None, kind: str | None, wanted: int
) -> list[Candidate]:
    postings = POSTINGS * wanted
    rows = word_index.best_rows(
        index.db, query.rarest(postings), kind=kind, most=CANDIDATES + wanted, scanned=postings
    )
    rows += word_index.rows_asked_for(index.db, query.words)
    cosines = meaning.nearest if meaning else {}
    near = (row for row, cosine in cosines.items() if cosine >= NEAR_IN_MEANING)
    rows += islice(near, NEAREST_CANDIDATES + wanted)
    notes = {row: note for row, note in index.by_rows(rows).items() if kind in (None, note.kind)}
    found = []
    for row, evidence in gather(query, word_index.entries(index.db, notes)).items():
        score = gate_score(evidence, query, cosines.get(row, meaning.mean) if meaning else None)
        found.append(Candidate(notes[row], score + _standing(notes[row]), evidence))
    lead = max([0, *(each.score for each in found)]) + OWN_WORDS
    return _best_first(
        [c._replace(score=lead) if _is_asked_for(c.note, query) else c for c in found]
    )


def _best_first(candidates: list[Candidate]) -> list[Candidate]:
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.note.id))


def _is_asked_for(note: Note, query: Query) -> bool:
    return word_index.phrase_term(query.words) in word_index.own_phrases(note)


def _reranked(ranked: list[Candidate], reranker: Reranker) -> list[Candidate]:
    read = [each for each in ranked[:RERANKED] if each.score > RERANK_FROM]
    scores = reranker.scores([each.note for each in read]) if read else None
    if scores is None:
        return ranked
    moved = [
        each._replace(score=each.score + RERANK_WEIGHT * (score - RERANK_NEUTRAL))
        for each, score in zip(read, scores, strict=True)
    ]
    if reranker.rescue and all(each.score <= 0 for each in moved):
        return ranked[:1]
    return _best_first(moved)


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
    score = gate_score(own, query) + _standing(note)
    return score + (LINKED if linked else 0) > FURTHER
