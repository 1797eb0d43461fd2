"""Store the ledger's calls that were imported from transcripts.

They arrive in any order and more than once, so they are kept apart from the hooks' journal, in a
table whose key is the call. There they take no room from newer calls, and are read in time order.
"""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jouet.base.errors import Precondition
from jouet.base.places import Places

PATIENCE_SECONDS = 60
CALLS_KEPT = 1_000_000

TABLE = """CREATE TABLE IF NOT EXISTS calls (
    key BLOB PRIMARY KEY, at REAL NOT NULL, call TEXT NOT NULL, exit_code INT, duration_ms INT
)"""
INDEX = "CREATE INDEX IF NOT EXISTS by_time ON calls (at)"
ADD = "INSERT OR IGNORE INTO calls VALUES (?, ?, ?, ?, ?)"
SETTLE = "UPDATE calls SET exit_code = ?, duration_ms = ? WHERE key = ? AND exit_code IS NULL"
NEWEST_FIRST = "SELECT * FROM calls ORDER BY at DESC, rowid DESC"
TRIM = """DELETE FROM calls WHERE rowid IN (
    SELECT rowid FROM calls ORDER BY at DESC, rowid DESC LIMIT -1 OFFSET ?
)"""
NUMBERED = "SELECT rowid, * FROM calls WHERE rowid >= ? ORDER BY rowid LIMIT ?"


class Row(NamedTuple):
    key: bytes
    at: float
    call: str
    """The fields of a call's line in the journal, as `encode` gives them."""
    exit_code: int | None
    duration_ms: int | None

    def lines(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The call and its result, with the fields that they would have in the journal."""
        result = {"at": self.at, "exit_code": self.exit_code, "duration_ms": self.duration_ms}
        return {**json.loads(self.call), "at": self.at}, result


def path(places: Places) -> Path:
    return places.state / "ledger" / "imported.sqlite"


def encode(call: Mapping[str, object]) -> str:
    fields = {key: value for key, value in call.items() if value not in (None, [])}
    return json.dumps(fields, separators=(",", ":"))


def add(places: Places, rows: Iterable[Row]) -> int:
    """Store all or none, and count the new ones. A known call may gain the status it lacked."""
    path(places).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    added = 0
    with _opened(places) as database, database:
        database.execute("BEGIN IMMEDIATE")
        database.execute(TABLE)
        database.execute(INDEX)
        for row in rows:
            if database.execute(ADD, row).rowcount:
                added += 1
            elif row.exit_code is not None:
                database.execute(SETTLE, (row.exit_code, row.duration_ms, row.key))
    return added


def trim(places: Places) -> int:
    """Drop the oldest calls past the limit, and count them."""
    with _opened(places) as database, database:
        return database.execute(TRIM, (CALLS_KEPT,)).rowcount


def begun(places: Places) -> bool:
    """Whether any import has run to its end."""
    if not path(places).exists():
        return False
    with _opened(places) as database:
        return database.execute("SELECT 1 FROM sqlite_master").fetchone() is not None


def newest_first(places: Places) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    if not begun(places):
        return
    with _opened(places) as database:
        for row in database.execute(NEWEST_FIRST):
            yield Row(*row).lines()


def numbered(places: Places, starts: Iterable[int], each: int = 1) -> dict[int, Row]:
    """Up to `each` rows from each of `starts`. Rows are numbered from 1, as they were added."""
    if not begun(places):
        return {}
    with _opened(places) as database:
        found = (row for start in starts for row in database.execute(NUMBERED, (start, each)))
        return {number: Row(*row) for number, *row in found}


@contextmanager
def _opened(places: Places) -> Iterator[sqlite3.Connection]:
    try:
        with closing(sqlite3.connect(path(places), timeout=PATIENCE_SECONDS)) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise Precondition(f"{path(places)}: {error}") from error
    except sqlite3.DatabaseError as error:
        hint = "move it away, then run `jouet wind import`"
        raise Precondition(f"{path(places)} is damaged: {error}", hint=hint) from error
