"""An append-only log of JSON lines, in numbered segments.

Segments are never renamed, so writers need no lock: each appends to the highest number, and
starts the next when that is full.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

SUFFIX = ".jsonl"


class Journal(NamedTuple):
    folder: Path
    segment_bytes: int
    segments_kept: int

    def prepare(self, entries: Iterable[Mapping[str, object]]) -> tuple[str, bytes]:
        """The file to append to and the bytes to append, for a caller that writes them itself."""
        numbers = self._numbers()
        number = numbers[-1] if numbers else 1
        size, last_byte = _end_of(self._path(number))
        if size >= self.segment_bytes:
            number, last_byte = number + 1, b""
            for old in numbers[: 1 - self.segments_kept]:
                self._path(old).unlink(missing_ok=True)
        if not numbers:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        # A full disk may have torn the last line, which must not take ours with it.
        lines = [""] if last_byte not in (b"", b"\n") else []
        for entry in entries:
            fields = {key: value for key, value in entry.items() if value not in (None, [])}
            lines.append(json.dumps(fields, separators=(",", ":")))
        return str(self._path(number)), "\n".join([*lines, ""]).encode()

    def append(self, entry: Mapping[str, object]) -> None:
        path, data = self.prepare([entry])
        with open(path, "ab", buffering=0) as file:
            file.write(data)

    def newest_first(self) -> Iterator[dict[str, Any]]:
        """Every line that is a whole JSON object."""
        for number in reversed(self._numbers()):
            with suppress(FileNotFoundError):
                for line in reversed(self._path(number).read_bytes().splitlines()):
                    with suppress(ValueError, RecursionError):
                        if isinstance(entry := json.loads(line), dict):
                            yield entry

    def _numbers(self) -> list[int]:
        try:
            names = [name.removesuffix(SUFFIX) for name in os.listdir(self.folder)]
        except FileNotFoundError:
            return []
        return sorted(int(name) for name in names if name.isdecimal())

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}{SUFFIX}"


def _end_of(path: Path) -> tuple[int, bytes]:
    try:
        with path.open("rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            return size, os.pread(file.fileno(), 1, max(size - 1, 0))
    except FileNotFoundError:
        return 0, b""
