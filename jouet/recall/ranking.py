"""Rank turns by the words of a query, and by its meaning if a model is at hand.

A query reaches SQLite only as words in quotes, so nothing in it is an operator.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from jouet.recall.asking import TURNS, View
from jouet.recall.index import searchable
from jouet.search import english

Nearest = Callable[[Path, str, Sequence[str] | None], dict[str, float] | None]
"""Given the index, a query and the repositories' ids, it returns the cosines of the nearest
passages, or None if it can't yet."""

WORD = re.compile(r"[^\W_]+")
MAX_WORDS = 40
WEIGHTS = "2.0, 1.0, 0.6, 0.4, 1.0"  # For the request, answer, remarks, deeds and title.
PAIR_WEIGHT = 0.4
SYNONYM_WEIGHT = 0.3
MEANING_WEIGHT = 2.0
NEXT_TURN_WEIGHT = 0.15  # A session that returns to a subject is more likely to be about it.
LEAST_COSINE = 0.2
LEAST_COSINE_ALONE = 0.35  # For a turn that has none of the words.
SAME_MEANING = 0.6
CANDIDATES = 300
MAX_MATCHES = 8000
"""Each turn that has a word takes time to score. Past this many, the commonest words go."""


class Ranked(NamedTuple):
    turn: int
    session: int
    score: float


def words_of(query: str) -> list[str]:
    """Return the words that say something, or all of them if none does."""
    words = WORD.findall(searchable(query).lower())
    telling = [word for word in words if word.isdigit() or not english.is_filler(word)]
    return list(dict.fromkeys(telling or words))


def rank(view: View, query: str, nearest: Nearest | None) -> list[Ranked]:
    """Put the best turn of each session first, and then the sessions' other turns."""
    words = words_of(query)
    if len(words) > MAX_WORDS:
        view.warnings.append(f"Only the first {MAX_WORDS} words of the query were searched for.")
    words = words[:MAX_WORDS]
    stems = set(map(english.stem, words))
    searches = (
        (words, 1.0, MAX_MATCHES),
        (list(map(" ".join, pairwise(words))), PAIR_WEIGHT, MAX_MATCHES // 4),
        (sorted(english.synonyms(stems) - stems), SYNONYM_WEIGHT, MAX_MATCHES // 4),
    )
    scores: dict[tuple[int, int], float] = defaultdict(float)
    for phrases, weight, most in searches:
        matches = _matches(view, _rarest(view, phrases, most))
        if phrases is words and not matches:  # Only its common words may be in this repository.
            matches = _matches(view, words)
        for turn, session, score in matches:
            scores[turn, session] += weight * score
    best = max(scores.values(), default=0) or 1
    scores = {found: score / best for found, score in scores.items()}
    for found, cosine in _meanings(view, query, nearest).items():
        if cosine >= (LEAST_COSINE if found in scores else LEAST_COSINE_ALONE):
            closeness = (cosine - LEAST_COSINE) / (SAME_MEANING - LEAST_COSINE)
            scores[found] = scores.get(found, 0) + MEANING_WEIGHT * closeness
    return _sessions_first(Ranked(*found, score) for found, score in scores.items())


def _rarest(view: View, phrases: list[str], most: int) -> list[str]:
    query = "SELECT count(*) FROM (SELECT 1 FROM words WHERE words MATCH ? LIMIT ?)"
    counts = {phrase: view.index.rows(query, f'"{phrase}"', most + 1)[0][0] for phrase in phrases}
    kept: list[str] = []
    for phrase in sorted(filter(counts.get, counts), key=counts.__getitem__):
        most -= counts[phrase]
        if most >= 0:
            kept.append(phrase)
    return kept


def _matches(view: View, phrases: list[str]) -> list[tuple[int, int, float]]:
    if not phrases:
        return []
    return view.index.rows(
        f"SELECT t.row, t.session, -bm25(words, {WEIGHTS}) AS score FROM words CROSS JOIN {TURNS}"
        f" WHERE words MATCH ? AND t.row = words.rowid AND {view.where}"
        " ORDER BY score DESC, t.at DESC LIMIT ?",
        " OR ".join(f'"{phrase}"' for phrase in phrases),
        *view.values,
        CANDIDATES,
    )


def _meanings(view: View, query: str, nearest: Nearest | None) -> dict[tuple[int, int], float]:
    if nearest is None:
        return {}
    cosines = nearest(view.index.path, query, view.repositories)
    if cosines is None:
        view.warnings.append("Searched by words alone: the model for meaning is not ready.")
    found: dict[tuple[int, int], float] = {}
    for passage, cosine in (cosines or {}).items():
        _, key, number, _ = passage.rsplit(" ", 3)
        for turn in view.turns("t.row, t.session", "s.key = ? AND t.number = ?", key, int(number)):
            found[turn] = max(cosine, found.get(turn, 0))
    return found


def _sessions_first(ranked: Iterable[Ranked]) -> list[Ranked]:
    sessions: dict[int, list[Ranked]] = defaultdict(list)
    for each in sorted(ranked, key=lambda each: -each.score):
        sessions[each.session].append(each)

    def strength(turns: list[Ranked]) -> float:
        return turns[0].score + NEXT_TURN_WEIGHT * sum(each.score for each in turns[1:2])

    ordered = sorted(sessions.values(), key=strength, reverse=True)
    others = sorted((each for turns in ordered for each in turns[1:]), key=lambda e: -e.score)
    return [*(turns[0] for turns in ordered), *others]
