"""What the index holds so that notes can be found by their words."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from msgspec import Struct

from jouet.notes.search import messages, wording
from jouet.notes.search.english import synonyms
from jouet.notes.search.terms import terms

if TYPE_CHECKING:
    from sqlite3 import Connection

    from jouet.notes.code import Code
    from jouet.notes.record import Note

VERSION = 5
"""Changes when a note's terms would, as with the stemmer, the synonyms or the filler words."""
SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(
    subject, body, akin, code, messages UNINDEXED, tokenize = ascii
);
CREATE VIRTUAL TABLE word_counts USING fts5vocab(words, col);
"""
FIELD_WEIGHTS = (1.0, 0.6, 0.4, 0.25)


class Entry(Struct, frozen=True):
    """A note's terms. Each is in the first of the fields that it belongs to, and in no other."""

    row: int
    subject: str
    """Of the title, the questions answered, and the names of the files and symbols rested on."""
    body: str
    akin: str
    """The synonyms of `subject`. They are stored so that no request has to look them up."""
    code: str
    """Of the wording of the definitions rested on, and the synonyms of `body`."""
    messages: str
    """A template on each line."""


def add(db: Connection, row: int, note: Note, code: Code) -> None:
    if db.execute("SELECT serving FROM notes WHERE row = ?", (row,)).fetchone() == (0,):
        return
    deps = wording.followed(note, code)
    identifiers, strings, manuals = wording.of_code(deps, code)
    places = [dep.path.rpartition("/") for dep in (*note.deps, *deps)]
    names = [dep.symbol or "" for dep in note.deps] + [name for _, _, name in places]
    subject = _terms([note.title, *note.answers, *note.phrasings, *names])
    text = _terms([wording.prose(note), *(folder for folder, _, _ in places)]) - subject
    akin = synonyms(subject) - text - subject
    mentioned = (
        (_terms([*identifiers, *strings, *manuals]) | synonyms(text)) - akin - text - subject
    )
    fields = (" ".join(sorted(field)) for field in (subject, text, akin, mentioned))
    templates = "\n".join(filter(None, map(messages.template, strings)))
    db.execute(
        "INSERT INTO words(rowid, subject, body, akin, code, messages) VALUES (?, ?, ?, ?, ?, ?)",
        (row, *fields, templates),
    )


def remove(db: Connection, row: int, note: Note) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (row,))


def counts(db: Connection, wanted: Sequence[str]) -> dict[str, tuple[int, int]]:
    """How many notes have each term in their own text, and how many have it anywhere."""
    found = db.execute(
        "SELECT term, sum(doc * (col IN ('subject', 'body'))), sum(doc) FROM word_counts"
        f" WHERE term IN ({_marks(wanted)}) GROUP BY term",
        wanted,
    )
    return {term: (in_text, anywhere) for term, in_text, anywhere in found}


def best_rows(
    db: Connection, any_of: Iterable[str], *, kind: str | None, most: int, scanned: int
) -> list[int]:
    """By BM25, among the first `scanned` notes that have any of the terms."""
    found = db.execute(
        f"SELECT row FROM (SELECT rowid AS row, bm25(words, {_marks(FIELD_WEIGHTS)}) AS score"
        " FROM words WHERE words MATCH ?5"
        " AND (?6 IS NULL OR ?6 = (SELECT kind FROM notes WHERE notes.row = words.rowid)) LIMIT ?7)"
        " ORDER BY score, row LIMIT ?8",
        (*FIELD_WEIGHTS, _either(any_of), kind, scanned, most),
    )
    return [row for (row,) in found]


def has_any(db: Connection, any_of: Iterable[str]) -> bool:
    found = db.execute("SELECT 1 FROM words WHERE words MATCH ? LIMIT 1", (_either(any_of),))
    return bool(found.fetchall())


def entries(db: Connection, rows: Collection[int]) -> list[Entry]:
    query = "SELECT rowid, * FROM words WHERE rowid = ?"
    return [Entry(*found) for row in rows for found in db.execute(query, (row,))]


def _terms(lines: Iterable[str]) -> set[str]:
    found = terms("\n".join(lines))
    return {*found.words, *found.compounds}


def _either(any_of: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in any_of) or '""'


def _marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))
