"""Turn a request into weighted search terms, however much was pasted into it."""

from __future__ import annotations

import re
from math import log
from typing import TYPE_CHECKING

from msgspec import Struct

from jouet.notes import word_index
from jouet.search.english import specificity
from jouet.search.terms import terms

if TYPE_CHECKING:
    from jouet.notes.index import Index

END_CHARACTERS = 1000
TROUBLE = ("error", "exception", "panic", "fatal")
LINE_CHARACTERS = 200
# A stack trace names the code that was passed through, which is seldom what is asked about.
FRAME = re.compile(
    r'(?m)^(?:Traceback .*|exit status \d+|[ \t]+(?:File ".*(?:\n    .*)?|(?:at |from |/).*:\d.*))'
)


def excerpt(request: str) -> str:
    """People write before and after what they paste, and a log's point is its errors."""
    if len(request) > 2 * END_CHARACTERS:
        middle = request[END_CHARACTERS:-END_CHARACTERS]
        pieces = (request[:END_CHARACTERS], *_troubles(middle), request[-END_CHARACTERS:])
        request = "\n".join(pieces)
    return FRAME.sub("", request) if "\n" in request else request


def _troubles(log: str) -> list[str]:
    """The first and the last line that has each sign of trouble."""
    lowered = log.encode("ascii", "replace").lower()  # This keeps each character in its place.
    places = {find(sign.encode()) for sign in TROUBLE for find in (lowered.find, lowered.rfind)}
    lines = {}
    for place in sorted(places - {-1}):
        start = max(log.rfind("\n", 0, place) + 1, place - LINE_CHARACTERS // 2)
        lines[start] = log[start : start + LINE_CHARACTERS].partition("\n")[0]
    return list(lines.values())


IDENTIFIER = 1.3
PHRASE = 0.5
WORD_AS_CODE = 0.7
"""A word is at least this specific when it is written as code, as in `--force` or `cart.total`."""
RARE_ONE_IN = 25
"""A term in one note of so many has its full weight."""
UNSEEN_NOTES = 5
"""Among a handful of notes, every term would otherwise look common."""
FEWEST_NOTES = 5
"""Fewer count as this many, or a first note would need more evidence than any other."""
UNKNOWN = 0.5
"""The share of its weight with which a term that no note has adds to a request's breadth."""
MOST_TERMS = 128


class Term(Struct, frozen=True):
    weight: float
    notes: int
    """How many notes have it."""
    is_name: bool
    """Whether it is an identifier of several words, or a flag or the like."""


class Query(Struct, frozen=True):
    terms: dict[str, Term]
    pairs: word_index.Pairs
    breadth: float
    """How much the request says: the weight of its words and names."""
    length: int
    """In words, whether they say anything or not."""
    among: int
    """The number of notes, or `FEWEST_NOTES`."""
    words: list[str]

    @classmethod
    def of(cls, index: Index, request: str) -> Query:
        text = excerpt(request)
        found = terms(text)
        words, names = set(found.words), set(found.names)

        def prior(term: str) -> float:
            if term in words:
                return max(specificity(term), WORD_AS_CODE if term in names else 0)
            return specificity(term) * (IDENTIFIER if term in names else PHRASE)

        priors = {term: prior(term) for term in (*found.words, *found.compounds)}
        chosen = sorted(priors, key=priors.__getitem__, reverse=True)[:MOST_TERMS]
        counts = word_index.counts(index.db, chosen)
        among = max(index.count(), FEWEST_NOTES)
        weighted, breadth = {}, 0.0
        for term in chosen:
            in_text, anywhere = counts.get(term, (0, 0))
            rarity = min(1, log((among + UNSEEN_NOTES) / (in_text or anywhere or 1), RARE_ONE_IN))
            is_word = term in words
            is_name = term in names and not is_word
            weighted[term] = Term(priors[term] * rarity, anywhere, is_name)
            if is_word or is_name:
                breadth += weighted[term].weight * (1 if anywhere else UNKNOWN)
        pairs, length = word_index.pairs(text), len(text.split())
        return cls(weighted, pairs, breadth, length, among, word_index.plain_words(text))

    def rarest(self, postings: int) -> list[str]:
        """The terms to search by: as many as are in no more than `postings` notes together."""
        known = sorted((term.notes, text) for text, term in self.terms.items() if term.notes)
        chosen: list[str] = []
        for notes, text in known:
            postings -= notes
            if chosen and postings < 0:
                break
            chosen.append(text)
        return chosen
