"""What a request and a note have in common."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection

from msgspec import Struct

from jouet.notes.search import messages
from jouet.notes.search.query import Query
from jouet.notes.search.tables import FIELD_WEIGHTS, Entry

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
        entry.row: messages.best(entry.messages.split("\n"), query.pairs) for entry in entries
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
