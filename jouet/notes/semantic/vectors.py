"""Encode texts as vectors, cache them, and keep a matrix of them for each index of notes."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from jouet.notes.record import Note
from jouet.notes.semantic import model
from jouet.notes.word_index import whole_text

Floats = NDArray[np.float32]

# Time grows with length, and someone is waiting for a request.
REQUEST_TOKENS = 64
NOTE_TOKENS = 256


def token_ids(tokenizer: Any, text: str, most: int) -> list[int]:
    """A long text keeps its ends: what is asked comes before a pasted log, or after it."""
    text = text.encode(errors="replace").decode()
    ids = list(tokenizer.encode(text, padding=None, truncation=None).ids)
    return ids if len(ids) <= most else ids[: most // 2] + ids[-most // 2 :]


class Encoder:
    def __init__(self, folder: Path) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # The runtime reads this as it loads.
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(
            folder / model.WEIGHTS, options, providers=["CPUExecutionProvider"]
        )
        self._tokenizer = Tokenizer.from_file(str(folder / model.TOKENIZER)).compile()
        self.name = "".join(model.digest(folder / name)[:8] for name in model.SHA256)
        self.width = len(self.encode("", REQUEST_TOKENS))

    def encode(self, text: str, most: int) -> Floats:
        """Texts go one at a time: a quantised model scales a batch as a whole, so a text's vector
        would depend on its neighbours."""
        row = np.array([token_ids(self._tokenizer, text, most)], dtype=np.int64)
        inputs = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
        }
        vector: Floats = self._session.run(None, inputs)[0][0].mean(axis=0)
        return vector / np.linalg.norm(vector)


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


NEAREST = 50
MAX_INDEXES = 16
CATCH_UP_SECONDS = 0.06  # Enough for a note or two, so that adding one costs no request its turn.


class Matrix(NamedTuple):
    ids: list[str]
    vectors: Floats

    def nearest(self, vector: Floats) -> tuple[dict[str, float], float, float]:
        """The best cosines by id, and the mean and standard deviation of them all."""
        if not self.ids:
            return {}, 0.0, 0.0
        cosines = self.vectors @ vector
        best = {self.ids[row]: float(cosines[row]) for row in np.argsort(-cosines)[:NEAREST]}
        return best, float(cosines.mean()), float(cosines.std())

    def pairs(self, at_least: float) -> list[tuple[str, str, float]]:
        found = []
        for row, id in enumerate(self.ids):
            cosines = self.vectors[:row] @ self.vectors[row]
            for other in np.flatnonzero(cosines >= at_least):
                found.append((self.ids[other], id, float(cosines[other])))
        return sorted(found, key=lambda pair: -pair[2])


class Shelf:
    def __init__(self, vectors: Vectors) -> None:
        self._vectors = vectors
        self._builder = ThreadPoolExecutor(MAX_INDEXES)
        self._lock = Lock()
        self._held: dict[str, tuple[object, Future[Matrix]]] = {}

    def matrix(self, index: str, seconds: float) -> Matrix:
        """Raises TimeoutError if it takes longer than `seconds`, and goes on building it."""
        with self._lock:
            version = version_of(index)
            built_for, building = self._held.pop(index, (None, None))
            if building is None:
                building = self._builder.submit(self._build, index, None)
            elif built_for != version or (building.done() and building.exception()):
                if building.done():
                    seconds = max(seconds, CATCH_UP_SECONDS)
                building = self._builder.submit(self._build, index, building)
            self._held[index] = version, building
            if len(self._held) > MAX_INDEXES:
                del self._held[next(iter(self._held))]
        return building.result(seconds)

    def _build(self, index: str, earlier: Future[Matrix] | None) -> Matrix:
        if earlier:
            earlier.exception()  # Once it has ended, most vectors are in the cache.
        with closing(sqlite3.connect(f"{Path(index).as_uri()}?mode=ro", uri=True)) as db:
            rows = db.execute("SELECT json FROM notes WHERE serving ORDER BY id").fetchall()
        notes = [msgspec.json.decode(json, type=Note) for (json,) in rows]
        return Matrix([note.id for note in notes], self._vectors.of([*map(whole_text, notes)]))


def version_of(index: str) -> object:
    found = os.stat(index)
    return found.st_ino, found.st_size, found.st_mtime_ns
