"""Bring the notes' index up to date, by the notes that changed or from nothing."""

from __future__ import annotations

import sqlite3
from collections.abc import Collection
from contextlib import closing
from pathlib import Path

import msgspec

import gitstate
from jouet.base import detached, locks
from jouet.base.caller import Caller
from jouet.notes import COLLECTION, index, mark
from jouet.notes.code import Code
from jouet.notes.record import Note
from jouet.notes.search import tables
from jouet.store.checkout import Checkout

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


def catch_up(caller: Caller, *, patient: bool, afresh: bool = False) -> sqlite3.Connection:
    """The index as the notes now are. It is held in memory if the cache can't be written now."""
    path = index.place(caller)
    try:
        with locks.locked(path.with_suffix(".lock"), PATIENCE_SECONDS if patient else 0):
            if afresh:
                path.unlink(missing_ok=True)
            if not path.exists():
                _create(path)
            with closing(index.connect(path)) as db:
                if _update(caller, db, patient=patient):
                    return index.connect(path)
    except locks.Busy:
        if not patient:
            raise index.NotReady from None
        return _in_memory(caller, None, patient=True)
    except (OSError, sqlite3.OperationalError):
        return _in_memory(caller, None if afresh else path, patient=patient)
    detached.start(caller, "jouet.notes.index_update")
    raise index.NotReady


def _create(path: Path) -> None:
    draft = path.with_suffix(".new")
    for leftover in (draft, Path(f"{draft}-journal"), Path(f"{path}-journal")):
        leftover.unlink(missing_ok=True)
    with closing(sqlite3.connect(draft)) as db:
        db.executescript(f"BEGIN; {SCHEMA} {tables.SCHEMA}; COMMIT;")
    draft.replace(path)


def _in_memory(caller: Caller, outdated: Path | None, *, patient: bool) -> sqlite3.Connection:
    db = sqlite3.connect(":memory:")
    if not (outdated and _copied(outdated, db)):
        db.executescript(SCHEMA + tables.SCHEMA)
    if not _update(caller, db, patient=patient):
        db.close()
        raise index.NotReady
    return db


def _copied(path: Path, db: sqlite3.Connection) -> bool:
    try:
        with closing(index.connect(path, index.HOOK_PATIENCE_SECONDS)) as kept:
            # A backup waits without end for a locked file, so a read takes the lock first.
            kept.execute("BEGIN")
            kept.execute("SELECT * FROM mirror").fetchall()
            kept.backup(db)
    except sqlite3.OperationalError:
        return False
    return True


def _update(caller: Caller, db: sqlite3.Connection, *, patient: bool) -> bool:
    """False, with nothing done, if it would take longer than a hook should."""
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
    db.execute("DELETE FROM damaged WHERE id = ?", (id,))
    for row, json in db.execute("SELECT row, json FROM notes WHERE id = ?", (id,)).fetchall():
        tables.remove(db, row, index.decode(json))
        db.execute("DELETE FROM notes WHERE row = ?", (row,))
        db.execute("DELETE FROM deps WHERE row = ?", (row,))
    try:
        note = records.get(id)
    except gitstate.Damaged as error:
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
    tables.add(db, row, note, code)


if __name__ == "__main__":
    index.refresh(detached.resume())
