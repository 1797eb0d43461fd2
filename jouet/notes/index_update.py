"""Find the file of the notes' index, and bring it up to date.

A hook imports this to read the index, so what only an update needs is imported late.
"""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.notes import COLLECTION, mark, symbols
from jouet.notes.code import Code
from jouet.notes.record import Note

if TYPE_CHECKING:
    import gitstate

VERSION = 1
FOLDER = "notes"
READ_PATIENCE_SECONDS = 5
HOOK_PATIENCE_SECONDS = 0.2
MAX_IN_A_HOOK = 20
PATIENCE_SECONDS = 20
"""Whoever holds the lock for longer may have been suspended."""

SCHEMA = """
CREATE TABLE mirror (mark BLOB, tip TEXT, count INTEGER);
INSERT INTO mirror VALUES (NULL, NULL, 0);
CREATE TABLE notes (
    row INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, kind TEXT, confidence REAL,
    serving INTEGER, json BLOB
);
CREATE TABLE deps (row INTEGER, path TEXT, symbol TEXT);
CREATE INDEX deps_by_path ON deps (path, symbol);
CREATE INDEX deps_by_row ON deps (row);
CREATE TABLE damaged (id TEXT, line TEXT);
"""


decode = msgspec.json.Decoder(Note).decode


class NotReady(Exception):
    """The index is being built, and the caller can't wait for that."""


def place(caller: Caller) -> Path:
    from jouet.notes import word_index

    version = f"{VERSION}.{word_index.VERSION}.{symbols.VERSION}"
    return caller.places.cache / FOLDER / f"{file_stem(caller)}-{version}.sqlite"


def files(caller: Caller) -> list[Path]:
    """What any version of jouet keeps in the cache for this repository's notes."""
    folder, name = caller.places.cache / FOLDER, file_stem(caller)
    try:
        return [folder / file for file in sorted(os.listdir(folder)) if file.startswith(name)]
    except OSError:
        return []


def erase(caller: Caller) -> None:
    for path in files(caller):
        path.unlink(missing_ok=True)


def connect(path: Path, patience: float = READ_PATIENCE_SECONDS) -> sqlite3.Connection:
    """Never creates the file. SQLite opens it for reading alone if it can't be written."""
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=patience)


def file_stem(caller: Caller) -> str:
    """Repositories whose paths collide here only rebuild it in turn, as their marks differ."""
    if caller.worktree is None:
        raise Precondition(f"{caller.cwd} is not in a git repository")
    return f"{crc32(os.fsencode(caller.worktree.common_dir)):08x}"


def catch_up(caller: Caller, *, patient: bool, afresh: bool = False) -> sqlite3.Connection:
    """The index as the notes now are. It is held in memory if the cache can't be written now."""
    from jouet.base import locks

    path = place(caller)
    try:
        with locks.locked(path.with_suffix(".lock"), PATIENCE_SECONDS if patient else 0):
            if afresh:
                path.unlink(missing_ok=True)
            if not path.exists():
                _create(path)
            with closing(connect(path)) as db:
                if _update(caller, db, patient=patient):
                    return connect(path)
    except locks.Busy:
        if not patient:
            raise NotReady from None
        return _in_memory(caller, None, patient=True)
    except (OSError, sqlite3.OperationalError):
        return _in_memory(caller, None if afresh else path, patient=patient)
    path.with_suffix(".behind").touch()
    raise NotReady


def is_behind(caller: Caller) -> bool:
    """Say whether a hook has found more to index than it had time for."""
    return place(caller).with_suffix(".behind").exists()


def finish(caller: Caller) -> None:
    place(caller).with_suffix(".behind").unlink(missing_ok=True)
    catch_up(caller, patient=True).close()


def _schema() -> str:
    from jouet.notes import word_index

    return SCHEMA + word_index.SCHEMA


def _create(path: Path) -> None:
    draft = path.with_suffix(".new")
    for leftover in (draft, Path(f"{draft}-journal"), Path(f"{path}-journal")):
        leftover.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(f"BEGIN; {_schema()}; COMMIT;")
    draft.replace(path)


def _in_memory(caller: Caller, outdated: Path | None, *, patient: bool) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    if not (outdated and _copied(outdated, db)):
        db.executescript(_schema())
    if not _update(caller, db, patient=patient):
        db.close()
        raise NotReady
    return db


def _copied(path: Path, db: sqlite3.Connection) -> bool:
    try:
        with closing(connect(path, HOOK_PATIENCE_SECONDS)) as kept:
            # A backup waits without end for a locked file, so a read takes the lock first.
            kept.execute("BEGIN")
            kept.execute("SELECT * FROM mirror").fetchall()
            kept.backup(db)
    except sqlite3.OperationalError:
        return False
    return True


def _update(caller: Caller, db: sqlite3.Connection, *, patient: bool) -> bool:
    """False, with nothing done, if it would take longer than a hook should."""
    import gitstate
    from jouet.store.checkout import Checkout

    assert caller.worktree
    now = mark(caller.worktree)  # Before the notes are read, so that a write meanwhile outdates it.
    then, tip = db.execute("SELECT mark, tip FROM mirror").fetchone()
    if then == now:
        return True
    collection = Checkout.of(caller).collection(COLLECTION, Note)
    records = collection.read()
    try:
        changed: Collection[str] = records.changed_since(collection.read(tip)) if tip else records
    except gitstate.Damaged:  # Compacting has erased that version.
        known = db.execute("SELECT id FROM notes UNION SELECT id FROM damaged")
        changed = {id for (id,) in known} | set(records)
    if len(changed) > MAX_IN_A_HOOK and not patient:
        return False
    code = Code(caller)
    db.execute("PRAGMA secure_delete = ON")
    db.execute("PRAGMA cache_spill = OFF")  # Readers then wait only for the commit.
    with db:
        for id in changed:
            _replace(db, id, records, code)
        if any(id not in records for id in changed):
            # FTS5 only marks a removed note's words as deleted until its segments are merged.
            db.execute("INSERT INTO words(words) VALUES ('optimize')")
        db.execute(
            "UPDATE mirror SET mark = ?, tip = ?, count = (SELECT count(*) FROM notes)",
            (now, records.commit),
        )
    code.save()
    return True


def _replace(db: sqlite3.Connection, id: str, records: gitstate.Records[Note], code: Code) -> None:
    from gitstate import Damaged
    from jouet.notes import word_index

    db.execute("DELETE FROM damaged WHERE id = ?", (id,))
    for row, json in db.execute("SELECT row, json FROM notes WHERE id = ?", (id,)).fetchall():
        word_index.remove(db, row, decode(json))
        db.execute("DELETE FROM notes WHERE row = ?", (row,))
        db.execute("DELETE FROM deps WHERE row = ?", (row,))
    try:
        note = records.get(id)
    except Damaged as error:
        db.execute("INSERT INTO damaged VALUES (?, ?)", (id, str(error)))
        return
    if note is None:
        return
    note = msgspec.structs.replace(note, id=id)
    values = (id, note.kind, note.confidence, note.in_use, msgspec.json.encode(note))
    row = db.execute("INSERT INTO notes VALUES (NULL, ?, ?, ?, ?, ?)", values).lastrowid
    deps = () if note.proposed else note.deps  # Nothing comes upon a draft by way of the code.
    db.executemany("INSERT INTO deps VALUES (?, ?, ?)", ((row, d.path, d.symbol) for d in deps))
    assert row
    word_index.add(db, row, note, code)
