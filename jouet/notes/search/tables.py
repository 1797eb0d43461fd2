"""What the index holds so that notes can be found by their words."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite3 import Connection

    from jouet.notes.code import Code
    from jouet.notes.record import Note

VERSION = 1
SCHEMA = "CREATE VIRTUAL TABLE words USING fts5(title, answers, body, tokenize = porter);"


def split(text: str) -> list[str]:
    return re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", text)


def add(db: Connection, row: int, note: Note, code: Code) -> None:
    fields = (note.title, " ".join(note.answers), note.body)
    db.execute(
        "INSERT INTO words(rowid, title, answers, body) VALUES (?, ?, ?, ?)",
        (row, *(" ".join(split(field)) for field in fields)),
    )


def remove(db: Connection, row: int, note: Note) -> None:
    db.execute("DELETE FROM words WHERE rowid = ?", (row,))
