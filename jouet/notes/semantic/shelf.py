"""A matrix of vectors for each index of notes, which follows the index as it changes."""

from __future__ import annotations

import os
import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import msgspec
import numpy as np

from jouet.notes.record import Note
from jouet.notes.search.wording import prose
from jouet.notes.semantic.encoder import Floats
from jouet.notes.semantic.vectors import Vectors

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
            version = _version(index)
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
        return Matrix([note.id for note in notes], self._vectors.of([*map(_text, notes)]))


def _text(note: Note) -> str:
    """One vector for the whole note finds it as well as one for each of its lines does."""
    return " ".join([f"{note.title}.", *note.answers, prose(note)])


def _version(index: str) -> object:
    found = os.stat(index)
    return found.st_ino, found.st_size, found.st_mtime_ns
