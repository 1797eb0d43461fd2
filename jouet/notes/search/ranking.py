"""Putting notes in order for a request."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from jouet.notes.record import Note
from jouet.notes.search.tables import split

if TYPE_CHECKING:
    from jouet.notes.index import Index


class Match(NamedTuple):
    note: Note
    score: float


def relevant(index: Index, request: str, meaning: Any = None) -> list[Match]:
    words = {word.lower() for word in split(request) if len(word) > 3}
    return [
        match
        for match in wide(index, request, limit=1)
        if len(words & set(split(f"{match.note.title} {match.note.answers}".lower()))) > 1
    ]


def wide(
    index: Index, query: str, *, kind: str | None = None, limit: int, meaning: Any = None
) -> list[Match]:
    scores = dict(
        index.db.execute(
            "SELECT row, -bm25(words, 3, 3, 1) FROM words JOIN notes ON row = words.rowid"
            " WHERE words MATCH ? AND serving AND kind = coalesce(?, kind) ORDER BY 2 DESC LIMIT ?",
            (" OR ".join(f'"{word}"' for word in split(query)[:50]) or '""', kind, limit),
        )
    )
    notes = index.by_rows(list(scores))
    return [Match(notes[row], score) for row, score in scores.items()]
