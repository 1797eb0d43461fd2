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


class Signals(NamedTuple):
    strength: float
    exactness: float
    breadth: float
    """The more a request says, the more of it some note matches by chance."""
    notes: float
    """The more notes there are, the better the best of those chance matches is."""
    cosine: float
    constant: float = 1


BY_WORDS = Signals(strength=4.0, exactness=1.1, breadth=-1.35, notes=-0.57, cosine=0, constant=1.55)
FUSED = Signals(strength=2.6, exactness=0, breadth=-0.85, notes=-0.55, cosine=8.5, constant=-1.6)


def score(evidence: Evidence, query: Query, cosine: float | None = None) -> float:
    """Meaning can admit a note but not bar one, as the model makes little of names and errors."""
    signals = Signals(  # What is added inside each logarithm flattens it for small values.
        strength=log(0.5 + evidence.strength),
        exactness=evidence.exactness,
        breadth=log(1 + query.breadth),
        notes=log(15 + query.among),
        cosine=cosine or 0,
    )
    models = [BY_WORDS] if cosine is None else [BY_WORDS, FUSED]
    return max(sum(s * w for s, w in zip(signals, weights, strict=True)) for weights in models)
