"""Whether a note is worth serving, as the log of the odds that it helps.

The weights are logistic regressions, rounded. `docs/ranking.md` says what they were fitted to.
"""

from __future__ import annotations

from math import log
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from jouet.notes.search.evidence import Evidence
    from jouet.notes.semantic import Meaning

RIVALS = 4


class Signals(NamedTuple):
    strength: float
    exactness: float
    breadth: float
    notes: float
    """The more notes there are, the better the best of the chance matches is."""
    cosine: float = 0
    lead: float = 0
    """How much nearer in meaning the note is than its nearest rivals."""
    constant: float = 1


BY_WORDS = Signals(strength=4.5, exactness=1.0, breadth=-1.6, notes=-0.5, constant=1.6)
WITH_MEANING = BY_WORDS


def signals(evidence: Evidence, breadth: float, notes: int) -> Signals:
    return Signals(
        strength=log(0.5 + evidence.strength),
        exactness=evidence.exactness,
        breadth=log(1 + breadth),
        notes=log(15 + notes),
    )


def with_meaning(by_words: Signals, meaning: Meaning, row: int) -> Signals:
    cosine = meaning.nearest.get(row, min(meaning.nearest.values()))
    rivals = [near for other, near in meaning.nearest.items() if other != row][:RIVALS]
    return by_words._replace(cosine=cosine, lead=cosine - sum(rivals) / RIVALS)


def odds(found: Signals, weights: Signals) -> float:
    return sum(signal * weight for signal, weight in zip(found, weights, strict=True))
