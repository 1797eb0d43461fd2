"""Keep a vector for each passage in recall's index, which lists them in a view of that name.

Months of sessions take minutes to encode, so a thread does that, and a query meanwhile gets the
matrix that was last finished. The vectors are cached beside the index, and erased with it.
"""

from __future__ import annotations

import sqlite3
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from itertools import islice
from pathlib import Path
from threading import Lock

import numpy as np

from jouet.notes.semantic.vectors import Encoder, Floats, Matrix, Vectors, version_of

NEAREST = 100
CATCH_UP_SECONDS = 0.3  # Enough for a few new turns.
FIRST_SECONDS = 1.5  # Enough to load vectors that are in the cache.


class Passages:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._builder = ThreadPoolExecutor(1)
        self._lock = Lock()
        self._version: object = None
        self._building: Future[None] | None = None
        self._matrix: Matrix | None = None

    def nearest(self, index: str, vector: Floats, groups: list[str] | None) -> dict[str, float]:
        """A passage's group is the first word of its id. Raises TimeoutError until one is ready."""
        with self._lock:
            version, building = version_of(index), self._building
            if not building or (
                building.done() and (version != self._version or building.exception())
            ):
                self._version = version
                building = self._building = self._builder.submit(self._build, Path(index))
        wait([building], CATCH_UP_SECONDS if self._matrix else FIRST_SECONDS)
        if (matrix := self._matrix) is None:
            raise TimeoutError
        cosines = matrix.vectors @ vector
        starts = ("",) if groups is None else tuple(f"{group} " for group in groups)
        rows = (row for row in np.argsort(-cosines) if matrix.ids[row].startswith(starts))
        return {matrix.ids[row]: float(cosines[row]) for row in islice(rows, NEAREST)}

    def _build(self, index: Path) -> None:
        with closing(sqlite3.connect(f"{index.as_uri()}?mode=ro", uri=True)) as db:
            texts = dict(db.execute("SELECT id, text FROM passages"))
        vectors = Vectors(self._encoder, index.parent).of(list(texts.values()))
        self._matrix = Matrix(list(texts), vectors)
