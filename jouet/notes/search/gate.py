"""Whether a note is worth serving: it is when its score is above 0.

A score is a logistic regression, rounded and moved so that the gate is at 0. `docs/ranking.md`
says what the weights were fitted to, and how to measure a change to them.
"""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jouet.notes.search.evidence import Evidence
    from jouet.notes.search.query import Query

# How much is said by a sentence or two, and by a short paragraph.
SENTENCE = 5.75
PARAGRAPH = 9.5
BRIEF_WORDS = 20
MOST_LACKING = 3.0


class Signals(NamedTuple):
    strength: float = 0
    exactness: float = 0
    breadth: float = 0
    """The more a request says beyond a sentence, the more of it some note matches by chance."""
    sprawl: float = 0
    """Beyond a paragraph it costs less, or a name in a long request would count for nothing."""
    lacking: float = 0
    """Every word of a brief request counts, so those that the note lacks show another subject."""
    chore: float = 0
    """A brief order seldom needs a note, though a brief question does."""
    brevity: float = 0
    """One word can decide where the model puts a brief request."""
    notes: float = 0
    """The more notes there are, the better the best of the chance matches is."""
    cosine: float = 0
    usual_cosine: float = 0
    """A request about the project at large is near all of its notes."""
    constant: float = 0


BY_WORDS = Signals(
    strength=4.0,
    exactness=1.7,
    breadth=-5.0,
    sprawl=-1.25,
    lacking=-0.6,
    chore=-1.0,
    notes=-0.85,
    constant=2.7,
)
FUSED = Signals(
    strength=2.0,
    exactness=2.0,
    breadth=-4.2,
    sprawl=-1.0,
    brevity=-2.1,
    notes=-1.1,
    cosine=11.0,
    usual_cosine=-6.4,
    constant=2.0,
)


def score(evidence: Evidence, query: Query) -> float:
    return _weighed(_signals(evidence, query), BY_WORDS)


def with_meaning(evidence: Evidence, query: Query, cosine: float, usual: float) -> float:
    """Meaning can admit a note but not bar one, as the model makes little of names and errors."""
    signals = _signals(evidence, query)._replace(cosine=cosine, usual_cosine=usual)
    return max(_weighed(signals, BY_WORDS), _weighed(signals, FUSED))


def _signals(evidence: Evidence, query: Query) -> Signals:
    said = 1 + query.breadth
    brevity = max(0, 1 - query.length / BRIEF_WORDS)
    return Signals(  # What is added inside each logarithm flattens it for small values.
        strength=log(0.5 + evidence.strength),
        exactness=evidence.exactness,
        breadth=max(0, log(min(said, PARAGRAPH) / SENTENCE)),
        sprawl=max(0, log(said / PARAGRAPH)),
        lacking=brevity * min(MOST_LACKING, sum(evidence.lacking.values())),
        chore=0 if query.is_question else brevity,
        brevity=brevity,
        notes=log(80 + query.among),
        constant=1,
    )


def _weighed(signals: Signals, weights: Signals) -> float:
    return sum(signal * weight for signal, weight in zip(signals, weights, strict=True))
