"""Cache the hashes and outlines of source files in one SQLite file.

It serves every worktree, so one that is removed leaves nothing behind that won't age out. Any
fault is a miss: a busy, read-only or damaged file changes only how long a call takes.
"""

from __future__ import annotations

import os
import sqlite3
import zlib
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

MAX_BYTES = 256 << 20
MAX_UNSAVED = 2000
PATIENCE_SECONDS = 0.05

SCHEMA = "CREATE TABLE IF NOT EXISTS memo(key BLOB UNIQUE, value BLOB, checksum INTEGER)"
USED_BYTES = """
SELECT (page_count - freelist_count) * page_size
FROM pragma_page_count, pragma_freelist_count, pragma_page_size
"""
FORGET_OLDER_HALF = """
DELETE FROM memo WHERE rowid IN (
    SELECT rowid FROM memo ORDER BY rowid LIMIT (SELECT (count(*) + 1) / 2 FROM memo))
"""
DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)

T = TypeVar("T")


class CodeCache:
    def __init__(self, file: Path, max_bytes: int = MAX_BYTES, *, read_only: bool = False) -> None:
        self.file = file
        self._read_only = read_only
        self._max_bytes = max_bytes
        self._db: sqlite3.Connection | None = None
        self._unsaved: dict[bytes, bytes] = {}
        self._failed = False

    def get(self, key: str, shape: type[T]) -> T | None:
        name = os.fsencode(key)
        value = self._unsaved.get(name) or self._read(name)
        try:
            return msgspec.msgpack.decode(value, type=shape) if value else None
        except msgspec.DecodeError:
            return None

    def put(self, key: str, value: object) -> None:
        self._unsaved[os.fsencode(key)] = msgspec.msgpack.encode(value)
        if len(self._unsaved) >= MAX_UNSAVED:
            self.save()

    def save(self) -> None:
        rows = [(key, value, zlib.crc32(key + value)) for key, value in self._unsaved.items()]
        self._unsaved = {}
        if rows and not self._read_only:
            try:
                with self._connection() as db:
                    db.executemany("INSERT OR REPLACE INTO memo VALUES (?, ?, ?)", rows)
                    if db.execute(USED_BYTES).fetchone()[0] > self._max_bytes:
                        db.execute(FORGET_OLDER_HALF)
            except (sqlite3.Error, OSError) as error:
                self._recover(error)
        self.close()

    def close(self) -> None:
        if self._db is not None:
            self._db.close()
        self._db, self._failed = None, False

    __del__ = close

    def _read(self, key: bytes) -> bytes | None:
        if self._failed:
            return None
        try:
            query = "SELECT CAST(value AS BLOB), checksum FROM memo WHERE key = ?"
            rows = self._connection().execute(query, (key,)).fetchall()
        except (sqlite3.Error, OSError) as error:
            self._recover(error)
            self._failed = True  # Otherwise every key would wait its turn for a busy file.
            return None
        return next((v for v, checksum in rows if v and zlib.crc32(key + v) == checksum), None)

    def _connection(self) -> sqlite3.Connection:
        if self._db is None and self._read_only:
            uri = f"{self.file.as_uri()}?mode=ro"
            self._db = sqlite3.connect(uri, timeout=PATIENCE_SECONDS, uri=True)
        elif self._db is None:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            # Not in WAL mode, in which even a reader has to write beside the file.
            self._db = sqlite3.connect(self.file, timeout=PATIENCE_SECONDS, check_same_thread=False)
            self._db.execute("PRAGMA synchronous = OFF")
            self._db.execute(SCHEMA)
        return self._db

    def _recover(self, error: Exception) -> None:
        self.close()
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in DAMAGE and not self._read_only:
            with suppress(OSError):
                self.file.unlink()
