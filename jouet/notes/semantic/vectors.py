"""The vectors of texts, cached on disk by their content."""

from __future__ import annotations

import sqlite3
from collections.abc import Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path

import numpy as np

from jouet.notes.semantic.encoder import NOTE_TOKENS, Encoder, Floats

SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS vectors(text BLOB PRIMARY KEY, vector BLOB NOT NULL);
"""


class Vectors:
    def __init__(self, encoder: Encoder, cache: Path) -> None:
        self._encoder = encoder
        self._path = cache / "vectors" / f"{encoder.name}-{NOTE_TOKENS}.sqlite"

    def of(self, texts: Sequence[str]) -> Floats:
        """A row for each text."""
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            return self._through(self._path, texts)
        except (sqlite3.Error, OSError, ValueError):
            with suppress(OSError):  # If it was damaged, the next call starts a new one.
                self._path.unlink()
            return self._through(":memory:", texts)

    def _through(self, file: Path | str, texts: Sequence[str]) -> Floats:
        matrix = np.empty((len(texts), self._encoder.width), np.float32)
        # Each vector is committed by itself, so an interrupted run loses none of its work.
        with closing(sqlite3.connect(file, isolation_level=None)) as db:
            db.executescript(SCHEMA)
            for row, text in enumerate(texts):
                key = sha256(text.encode(errors="replace")).digest()
                if kept := db.execute("SELECT vector FROM vectors WHERE text=?", [key]).fetchone():
                    matrix[row] = np.frombuffer(kept[0], np.float32)
                else:
                    matrix[row] = self._encoder.encode(text, NOTE_TOKENS)
                    db.execute("REPLACE INTO vectors VALUES (?, ?)", [key, matrix[row].tobytes()])
        return matrix
