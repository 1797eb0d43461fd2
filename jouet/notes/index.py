"""Mirror the notes in SQLite, so that reading them loads no git library.

It lives in the cache, and is brought up to date whenever it is opened. `index_update` writes it.
"""

from __future__ import annotations

import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.notes import mark, symbols
from jouet.notes.code import Code
from jouet.notes.index_update import (
    HOOK_PATIENCE_SECONDS,
    READ_PATIENCE_SECONDS,
    VERSION,
    NotReady,
    catch_up,
    connect,
    decode,
    file_stem,
    files,
    place,
)
from jouet.notes.record import Note, the_one

T = TypeVar("T")


class Index:
    def __init__(self, caller: Caller, db: sqlite3.Connection) -> None:
        self.caller = caller
        self.db = db

    @classmethod
    @contextmanager
    def open(cls, caller: Caller, *, patient: bool = True, words: bool = True) -> Iterator[Index]:
        """Without `words` it can't be searched, which saves loading all that ranks notes."""
        paths = [place(caller)] if words else _with_any_words(caller)
        db = _first_current(
            caller, paths, READ_PATIENCE_SECONDS if patient else HOOK_PATIENCE_SECONDS
        )
        if db is None:
            db = catch_up(caller, patient=patient)
        with closing(db):
            index = cls(caller, db)
            yield index
        if "code" in vars(index):
            index.code.save()

    @cached_property
    def code(self) -> Code:
        return Code(self.caller)

    def count(self) -> int:
        return int(self.db.execute("SELECT count FROM mirror").fetchone()[0])

    def get(self, id_or_prefix: str) -> Note:
        typed = id_or_prefix.encode(errors="replace").decode()
        rows = self.db.execute(
            "SELECT id, row FROM notes WHERE id >= ?1 AND id < ?1 || char(127)", (typed,)
        )
        by_id = dict(rows.fetchall())
        return self._notes("WHERE row = ?", by_id[the_one(id_or_prefix, by_id)])[0]

    def by_rows(self, rows: Iterable[int]) -> dict[int, Note]:
        query = "SELECT row, json FROM notes WHERE row IN (SELECT value FROM json_each(?))"
        found = self.db.execute(query, (str(list(rows)),))
        return {row: decode(json) for row, json in found}

    def notes(self) -> list[Note]:
        """Oldest first."""
        return sorted(self._notes(""), key=lambda note: note.created_at)

    def resting_on(self, path: str) -> list[Note]:
        text = path.encode(errors="replace").decode()
        return self._notes("WHERE row IN (SELECT row FROM deps WHERE path = ?)", text)

    def paths(self) -> list[str]:
        """The files that notes rest on."""
        return [path for (path,) in self.db.execute("SELECT DISTINCT path FROM deps")]

    def damaged(self) -> list[str]:
        """A line for each stored note that can't be read."""
        return [line for (line,) in self.db.execute("SELECT line FROM damaged")]

    def _notes(self, where: str, *values: object) -> list[Note]:
        found = self.db.execute(f"SELECT json FROM notes {where} ORDER BY row", values)
        return [decode(json) for (json,) in found]


def using(
    caller: Caller, work: Callable[[Index], T], *, patient: bool = True, words: bool = True
) -> T:
    """`work(index)`, done again on a new index if this one turns out to be damaged."""
    try:
        with Index.open(caller, patient=patient, words=words) as index:
            return work(index)
    except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY and not patient:
            raise NotReady from error
    with closing(catch_up(caller, patient=patient, afresh=True)) as db:
        return work(Index(caller, db))


def every_note(caller: Caller) -> list[Note]:
    """Oldest first."""
    return using(caller, Index.notes)


def refresh(caller: Caller) -> None:
    """After a write, so that the next hook doesn't have to. A reader will report any fault."""
    with suppress(Precondition, OSError):
        using(caller, Index.count)


def _with_any_words(caller: Caller) -> list[Path]:
    start, end = f"{file_stem(caller)}-{VERSION}.", f".{symbols.VERSION}.sqlite"
    return [p for p in files(caller) if p.name.startswith(start) and p.name.endswith(end)]


def _first_current(caller: Caller, paths: list[Path], patience: float) -> sqlite3.Connection | None:
    assert caller.worktree
    for path in filter(Path.exists, paths):
        db = connect(path, patience)
        db.execute("BEGIN")  # All that a reader sees is then of one version.
        if db.execute("SELECT mark FROM mirror").fetchone() == (mark(caller.worktree),):
            return db
        db.close()
    return None
