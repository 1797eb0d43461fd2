"""What the index holds so that notes can be found by their words."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct

from jouet import symbols
from jouet.notes.search import messages
from jouet.notes.search.terms import terms

if TYPE_CHECKING:
    from sqlite3 import Connection

    from jouet.notes.code import Code
    from jouet.notes.record import Note

VERSION = 3
"""Changes when a note's terms would, as with the stemmer or the first section of `common.txt`."""
SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(subject, body, code, messages UNINDEXED, tokenize = ascii);
CREATE VIRTUAL TABLE word_counts USING fts5vocab(words, col);
"""
FIELD_WEIGHTS = (1.0, 0.6, 0.25)
POINTER_PATH = r"(?<![\w./-])[\w./-]{1,200}:(?=[^\W\d])"
# A large class mentions nearly everything, so only the start of its vocabulary is searched.
MOST_IDENTIFIERS = 200
MOST_STRINGS = 40


class Entry(Struct, frozen=True):
    """A note's terms. Each is in the first of the fields that it belongs to, and in no other."""

    row: int
    subject: str
    """Of the title, the questions answered, and the names of the files and symbols rested on."""
    body: str
    code: str
    """Of the identifiers and strings in the definitions rested on."""
    messages: str
    """A template on each line."""


def add(db: Connection, row: int, note: Note, code: Code) -> None:
    if db.execute("SELECT serving FROM notes WHERE row = ?", (row,)).fetchone() == (0,):
        return
    identifiers, strings = _vocabulary(note, code)
    places = [dep.path.rpartition("/") for dep in note.deps]
    names = [dep.symbol or "" for dep in note.deps] + [name for _, _, name in places]
    body = re.sub(POINTER_PATH, lambda path: "" if "." in path[0] else path[0], note.body)
    subject = _terms([note.title, *note.answers, *note.phrasings, *names])
    text = _terms([body, *(folder for folder, _, _ in places)]) - subject
    mentioned = _terms([*identifiers, *strings]) - text - subject
    fields = (" ".join(sorted(field)) for field in (subject, text, mentioned))
    templates = "\n".join(filter(None, map(messages.template, strings)))
    db.execute(
        "INSERT INTO words(rowid, subject, body, code, messages) VALUES (?, ?, ?, ?, ?)",
        (row, *fields, templates),
    )


def remove(db: Connection, row: int, note: Note) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (row,))


def counts(db: Connection, wanted: Sequence[str]) -> dict[str, tuple[int, int]]:
    """How many notes have each term in their own text, and how many have it anywhere."""
    found = db.execute(
        "SELECT term, sum(doc * (col != 'code')), sum(doc) FROM word_counts"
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
        " FROM words WHERE words MATCH ?4"
        " AND (?5 IS NULL OR ?5 = (SELECT kind FROM notes WHERE notes.row = words.rowid)) LIMIT ?6)"
        " ORDER BY score, row LIMIT ?7",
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


def _vocabulary(note: Note, code: Code) -> tuple[list[str], list[str]]:
    """The identifiers and the strings. A whole file is about too much for its own to count."""
    identifiers: dict[str, None] = {}
    strings: dict[str, None] = {}
    for dep in note.deps:
        if dep.symbol and (source := code.text(dep.path, dep.symbol)):
            # Parsed by itself, so that many notes on a long file don't each pay for all of it.
            found = symbols.vocabulary(dep.path, source.encode())
            identifiers |= dict.fromkeys(found.identifiers)
            strings |= dict.fromkeys(text[: messages.LONGEST] for text in found.messages)
    sentences_first = sorted(strings, key=lambda text: " " not in text)
    return list(islice(identifiers, MOST_IDENTIFIERS)), sentences_first[:MOST_STRINGS]


def _either(any_of: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in any_of) or '""'


def _marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))
