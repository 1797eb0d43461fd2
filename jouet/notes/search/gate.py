"""Whether a note is worth serving: it is when its score is above 0.

A score is the log of a note's odds against serving nothing, moved so that the gate is at 0.
`docs/ranking.md` says what the weights were fitted to, and how to measure a change to them.
"""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jouet.notes.search.evidence import Evidence
    from jouet.notes.search.query import Query

BRIEF_WORDS = 20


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
    constant: float


BY_WORDS = Signals(
    strength=6.7,
    exactness=1.3,
    cosine=0,
    breadth=-1.6,
    brevity=-1.0,
    size=-1.1,
    notes=-0.9,
    constant=5.95,
)
WITH_MEANING = Signals(
    strength=3.2,
    exactness=2.0,
    cosine=11.8,
    breadth=-1.4,
    brevity=-3.7,
    size=0,
    notes=-0.8,
    constant=0.5,
)


def score(evidence: Evidence, query: Query, cosine: float | None = None) -> float:
    weights = BY_WORDS if cosine is None else WITH_MEANING
    found = signals(evidence, query, cosine or 0)
    return sum(signal * weight for signal, weight in zip(found, weights, strict=True))


def signals(evidence: Evidence, query: Query, cosine: float) -> Signals:
    return Signals(  # What is added inside each logarithm flattens it for small values.
        strength=log(1 + evidence.strength),
        exactness=evidence.exactness,
        cosine=cosine,
        breadth=log(1 + query.breadth),
        brevity=max(0, 1 - query.length / BRIEF_WORDS),
        size=log(20 + evidence.size),
        notes=log(80 + query.among),
        constant=1,
    )
