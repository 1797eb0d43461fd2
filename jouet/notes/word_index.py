"""Build the index tables by which notes are found: their words and their code's messages."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Sequence
from itertools import pairwise, takewhile
from typing import TYPE_CHECKING, NamedTuple
from zlib import adler32, crc32

from msgspec import Struct
from msgspec.structs import replace

from jouet.notes import symbols
from jouet.notes.code import holds
from jouet.notes.freshness import moved_to
from jouet.search.english import is_filler, synonyms
from jouet.search.terms import terms

if TYPE_CHECKING:
    from sqlite3 import Connection

    from jouet.notes.code import Code
    from jouet.notes.record import Dep, Note

PLACEHOLDER = r"[$#]?\{[^{}]{0,80}\}|%(?:\(\w+\))?[-+#.\d]{0,8}[a-zA-Z]|\\[nrt]"
PUNCTUATION = str.maketrans(dict.fromkeys("!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~", " "))
LONGEST = 400
FEWEST_WORDS = 3
SURE_AT_WORDS = 6

Pairs = set[tuple[str, str]]


def template(message: str) -> str | None:
    """The words of `message`, with `*` for each placeholder. None if they tell too little."""
    pieces = [_words(piece) for piece in re.split(PLACEHOLDER, message[:LONGEST])]
    words = [word for piece in pieces for word in piece]
    if len(words) < FEWEST_WORDS or all(map(is_filler, words)):
        return None
    return " * ".join(" ".join(piece) for piece in pieces if piece)


def pairs(text: str) -> Pairs:
    return set(pairwise(_words(text)))


def best(templates: Iterable[str], request: Pairs) -> tuple[str, float]:
    """The template that the request most surely quotes, and how surely."""
    return max(((each, _quoted(each, request)) for each in templates), key=lambda found: found[1])


def _quoted(template: str, request: Pairs) -> float:
    """How surely the request quotes the message, from 0 to 1. It may quote a part of a long one."""
    written = {pair for pair in pairwise(template.split()) if "*" not in pair}
    found = written & request
    if len(found) < FEWEST_WORDS - 1 or all(is_filler(word) for pair in found for word in pair):
        return 0
    if found == written:
        return min(1, (len(found) + 1) / (SURE_AT_WORDS - 1))
    return 1 if len(found) >= SURE_AT_WORDS - 1 else (len(found) / len(written)) ** 2 / 2


def _words(text: str) -> list[str]:
    return text.lower().translate(PUNCTUATION).split()


POINTER_PATH = r"(?<![\w./-])[\w./-]{1,200}:(?=[^\W\d])"
COMMENT = r"\s*(?://|/\*|\*|#(?!\w))"
# A large class mentions nearly everything, so only the start of its vocabulary is searched.
MOST_IDENTIFIERS = 200
MOST_STRINGS = 40
MANUAL_CHARACTERS = 1500


class Wording(NamedTuple):
    identifiers: list[str]
    strings: list[str]
    manuals: list[str]
    """For each definition, the comment above it and its docstring."""


def prose(note: Note) -> str:
    """The body without the paths of its pointers, which would make the notes on a file alike."""
    return re.sub(POINTER_PATH, lambda path: "" if "." in path[0] else path[0], note.body)


def whole_text(note: Note) -> str:
    """What a model reads. One vector for it finds the note as well as one for each line does."""
    return " ".join([f"{note.title}.", *note.answers, prose(note)])


def followed(note: Note, code: Code) -> list[Dep]:
    """The note's deps where they are now, since a move needn't have been confirmed."""

    def now(dep: Dep) -> Dep:
        if holds(code, dep, dep.path):
            return dep
        return replace(dep, path=moved_to(code, note, dep, search=True) or dep.path)

    return [*map(now, note.deps)]


def of_code(deps: Iterable[Dep], code: Code) -> Wording:
    """A whole file is about too much for its words to count."""
    identifiers: dict[str, None] = {}
    strings: dict[str, None] = {}
    manuals = []
    for dep in deps:
        if not dep.symbol or not (definition := code.definition(dep.path, dep.symbol)):
            continue
        lines = (code.text(dep.path) or "").split("\n")
        source = "\n".join("\n".join(lines[first - 1 : last]) for first, last in definition.spans)
        # Parsed by itself, so that many notes on a long file don't each pay for all of it.
        found = symbols.vocabulary(dep.path, source.encode())
        identifiers |= dict.fromkeys(found.identifiers)
        strings |= dict.fromkeys(text[:LONGEST] for text in found.messages)
        comments = (_comment_above(lines, first) for first, _ in definition.spans)
        manuals.append("\n".join([*comments, *found.docstrings[:1]])[:MANUAL_CHARACTERS])
    sentences_first = sorted(strings, key=lambda text: " " not in text)
    return Wording([*identifiers][:MOST_IDENTIFIERS], sentences_first[:MOST_STRINGS], manuals)


def _comment_above(lines: list[str], line: int) -> str:
    upwards = takewhile(re.compile(COMMENT).match, reversed(lines[: line - 1]))
    return "\n".join(reversed([*upwards]))


VERSION = 6
"""Changes when a note's terms would, as with the stemmer, the synonyms or the filler words."""
SCHEMA = """
CREATE VIRTUAL TABLE words USING fts5(
    subject, body, akin, code, messages UNINDEXED, asked, tokenize = ascii
);
CREATE VIRTUAL TABLE word_counts USING fts5vocab(words, col);
"""
FIELD_WEIGHTS = (1.0, 0.6, 0.4, 0.25)
MOST_NAMESAKES = 12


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
    deps = followed(note, code)
    identifiers, strings, manuals = of_code(deps, code)
    places = [dep.path.rpartition("/") for dep in (*note.deps, *deps)]
    names = [dep.symbol or "" for dep in note.deps] + [name for _, _, name in places]
    subject = _terms([note.title, *note.answers, *note.phrasings, *names])
    text = _terms([prose(note), *(folder for folder, _, _ in places)]) - subject
    akin = synonyms(subject) - text - subject
    mentioned = (
        (_terms([*identifiers, *strings, *manuals]) | synonyms(text)) - akin - text - subject
    )
    fields = (" ".join(sorted(field)) for field in (subject, text, akin, mentioned))
    templates = "\n".join(filter(None, map(template, strings)))
    db.execute(
        "INSERT INTO words(rowid, subject, body, akin, code, messages, asked)"
        " VALUES (?, ?, ?, ?, ?, ?, ?)",
        (row, *fields, templates, " ".join(own_phrases(note))),
    )


def plain_words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def phrase_term(words: Sequence[str]) -> str:
    """One term for a whole phrase, which finds it even if it has only the commonest words."""
    text = " ".join(words).encode(errors="replace")
    return f"0p{crc32(text):08x}{adler32(text):08x}"


def own_phrases(note: Note) -> list[str]:
    """The terms of a note's title and of each question that it answers."""
    phrases = map(plain_words, (note.title, *note.answers))
    return [phrase_term(words) for words in phrases if words]


def rows_asked_for(db: Connection, words: Sequence[str]) -> list[int]:
    """The notes whose title or question is just these words."""
    query = "SELECT rowid FROM words WHERE asked MATCH ? LIMIT ?"
    return [row for (row,) in db.execute(query, (f'"{phrase_term(words)}"', MOST_NAMESAKES))]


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
    query = "SELECT rowid, subject, body, akin, code, messages FROM words WHERE rowid = ?"
    return [Entry(*found) for row in rows for found in db.execute(query, (row,))]


def _terms(lines: Iterable[str]) -> set[str]:
    found = terms("\n".join(lines))
    return {*found.words, *found.compounds}


def _either(any_of: Iterable[str]) -> str:
    return " OR ".join(f'"{term}"' for term in any_of) or '""'


def _marks(values: Collection[object]) -> str:
    return ",".join("?" * len(values))
