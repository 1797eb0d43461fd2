"""Mirror the remembered sessions in SQLite, with the words and files of each turn."""

from __future__ import annotations

import os
import re
import sqlite3
from contextlib import closing, suppress
from itertools import filterfalse
from pathlib import Path
from typing import Any

import msgspec

from jouet.base.caller import Caller
from jouet.recall import NAMESPACE, STORE, cache_folder, data_folder
from jouet.recall.record import Remembered, Turn, key_of

VERSION = 1  # Raise it when the schema, `columns` or what `condense` keeps changes.
BUSY_SECONDS = 30
SCHEMA = """
CREATE TABLE IF NOT EXISTS sessions(
    row INTEGER PRIMARY KEY, key TEXT UNIQUE, id TEXT, repository TEXT, harness TEXT, source TEXT,
    cwd TEXT, start_commit TEXT, title TEXT, ended REAL, forgotten INTEGER
);
CREATE INDEX IF NOT EXISTS by_repository ON sessions(repository, cwd, start_commit);
CREATE TABLE IF NOT EXISTS turns(row INTEGER PRIMARY KEY, session INTEGER, number INTEGER, at REAL);
CREATE INDEX IF NOT EXISTS by_session ON turns(session, number);
CREATE TABLE IF NOT EXISTS bodies(turn INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE IF NOT EXISTS files(turn INTEGER, name TEXT, path TEXT, written INTEGER);
CREATE INDEX IF NOT EXISTS files_by_name ON files(name);
CREATE INDEX IF NOT EXISTS files_by_turn ON files(turn);
CREATE TABLE IF NOT EXISTS commits(turn INTEGER, id TEXT, PRIMARY KEY(turn, id)) WITHOUT ROWID;
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    request, answer, said, done, title, content='', tokenize='porter unicode61'
);
CREATE TABLE IF NOT EXISTS transcripts(path BLOB PRIMARY KEY, stamp TEXT, id TEXT, parent TEXT);
CREATE TABLE IF NOT EXISTS mirrored(repository TEXT PRIMARY KEY, tip TEXT);
CREATE TABLE IF NOT EXISTS caught_up(stamp TEXT);
CREATE VIEW IF NOT EXISTS passages AS
    SELECT s.repository || ' ' || s.key || ' ' || t.number || ' ' || part.key AS id,
        substr(part.value, 1, 700) AS text
    FROM sessions s JOIN turns t ON t.session = s.row JOIN bodies b ON b.turn = t.row,
        json_each(b.json) part
    WHERE part.key IN ('request', 'answer') AND length(part.value) > 25;
"""
CAMEL_CASE = re.compile(r"\b[A-Za-z][a-z]++(?:[A-Z]++[a-z]*+)++")
HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])")
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
TURN = msgspec.json.Decoder(Turn)


def place(caller: Caller) -> Path:
    return cache_folder(caller) / f"index-{VERSION}.sqlite"


def store_stamp(caller: Caller) -> str:
    """Return a text that changes whenever a collection does, without running git."""
    with suppress(FileNotFoundError):
        entries = os.scandir(data_folder(caller) / STORE / NAMESPACE)
        times = [(entry.name, entry.stat().st_mtime_ns) for entry in entries if entry.is_file()]
        return key_of(str(sorted(times))) if times else ""
    return ""


def searchable(text: str) -> str:
    """Add the parts of each name in camel case, and part the words of Chinese and Japanese."""
    with_capitals = " ".join(filterfalse(str.islower, text.split()))
    parts = HUMP.sub(" ", " ".join(dict.fromkeys(CAMEL_CASE.findall(with_capitals))))
    if not text.isascii():
        from jouet.search.terms import spaced

        text = spaced(text)
    return f"{text} {parts}"


def columns(turn: Turn, title: str) -> list[str]:
    done = [*(ran.command for ran in turn.commands), *turn.errors, *turn.files, turn.branch]
    said = [*turn.said, *(f"{commit.id} {commit.subject}" for commit in turn.commits)]
    texts = turn.request, turn.answer, "\n".join(said), "\n".join(done), title
    return list(map(searchable, texts))


class Index:
    """Whoever changes it holds `Store.writing`."""

    def __init__(self, path: Path, *, writable: bool = False) -> None:
        self.path = path
        if writable:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        address = f"{path.absolute().as_uri()}?mode={'rwc' if writable else 'rw'}"
        self.db = sqlite3.connect(address, timeout=BUSY_SECONDS, uri=True)
        if writable:
            self.db.executescript(f"BEGIN; {SCHEMA} COMMIT;")

    def close(self) -> None:
        self.db.close()

    def rows(self, query: str, *values: object) -> list[Any]:
        return self.db.execute(query, values).fetchall()

    def turn(self, row: int) -> Turn:
        return TURN.decode(self.rows("SELECT json FROM bodies WHERE turn = ?", row)[0][0])

    def put(self, key: str, repository: str, session: Remembered) -> None:
        if self.rows("SELECT 1 FROM sessions WHERE key = ? AND forgotten", key):
            return
        self.drop(key)
        source = "recorded" if session.recorded else session.harness
        names = key, session.id, repository, session.harness, source, session.cwd
        rest = session.start_commit, session.title, session.ended, session.forgotten
        row = self._insert("sessions", None, *names, *rest)
        for number, turn in enumerate(session.turns, 1):
            at = self._insert("turns", None, row, number, turn.at or session.ended)
            self._insert("bodies", at, msgspec.json.encode(turn).decode())
            written = {each.path for each in turn.written}
            for path in turn.files:
                self._insert("files", at, os.path.basename(path), path, path in written)
            for id in {commit.id for commit in turn.commits}:
                self._insert("commits", at, id)
            self._words(None, at, turn, session.title if number == 1 else "")

    def drop(self, key: str) -> None:
        for session, title in self.rows("SELECT row, title FROM sessions WHERE key = ?", key):
            for row, number in self.rows(
                "SELECT row, number FROM turns WHERE session = ?", session
            ):
                self._words("delete", row, self.turn(row), title if number == 1 else "")
                for table in ("bodies", "files", "commits"):
                    self.db.execute(f"DELETE FROM {table} WHERE turn = ?", (row,))
            self.db.execute("DELETE FROM turns WHERE session = ?", (session,))
            self.db.execute("DELETE FROM sessions WHERE row = ?", (session,))

    def _insert(self, table: str, *values: object) -> int:
        marks = ", ".join("?" * len(values))
        return self.db.execute(f"INSERT INTO {table} VALUES ({marks})", values).lastrowid or 0

    def _words(self, command: str | None, row: int, turn: Turn, title: str) -> None:
        """The table keeps no text, so to take a turn out it must be given the same words again."""
        self.db.execute(
            "INSERT INTO words(words, rowid, request, answer, said, done, title)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)",
            (command, row, *columns(turn, title)),
        )


def caught_up_to(caller: Caller) -> str | None:
    """Return the store's stamp at the last catch-up. None until the first has finished."""
    with suppress(sqlite3.DatabaseError), closing(Index(place(caller))) as index:
        return next((stamp for (stamp,) in index.rows("SELECT stamp FROM caught_up")), None)
    return None


def is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return isinstance(error, msgspec.DecodeError) or code in DAMAGE
