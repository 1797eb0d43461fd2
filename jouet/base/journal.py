"""Keep an append-only log of JSON lines, in numbered segments.

Segments are never renamed, so writers need no lock: each appends to the highest number, and
starts the next when that is full.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

SUFFIX = ".jsonl"


class Position(NamedTuple):
    """How far a reader has got."""

    segment: int = 0
    offset: int = 0
    first_line: str = ""
    """A checksum of the segment's, which tells it from a later one of the same number."""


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
        with open(path, "ab") as file:  # Unbuffered, a full disk would cut it short in silence.
            file.write(data)

    def newest_first(self) -> Iterator[dict[str, Any]]:
        """Every line that is a whole JSON object."""
        for number in reversed(self._numbers()):
            with suppress(FileNotFoundError):
                for line in reversed(self._path(number).read_bytes().splitlines()):
                    if (entry := _decode(line)) is not None:
                        yield entry

    def after(self, start: Position) -> Iterator[tuple[Position, dict[str, Any] | None]]:
        """Each line since `start`, oldest first, after the position that it ends at.

        A damaged line is None. One without its line end may still be being written, so it waits.
        """
        for number in self._numbers():
            if number < start.segment:
                continue
            with suppress(FileNotFoundError), self._path(number).open("rb") as file:
                first_line = _mark(file)
                offset = file.seek(start.offset if number == start.segment else 0)
                for line in file:
                    if not line.endswith(b"\n"):
                        break
                    offset += len(line)
                    yield Position(number, offset, first_line), _decode(line)

    def continues(self, position: Position) -> bool:
        """Whether this is still the journal that was read, though old segments may have gone."""
        try:
            with self._path(position.segment).open("rb") as file:
                same = _mark(file) == position.first_line
                return same and file.seek(0, os.SEEK_END) >= position.offset
        except FileNotFoundError:
            return not position.segment or max(self._numbers(), default=0) > position.segment

    def _numbers(self) -> list[int]:
        try:
            names = [name.removesuffix(SUFFIX) for name in os.listdir(self.folder)]
        except FileNotFoundError:
            return []
        return sorted(int(name) for name in names if name.isdecimal())

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:06}{SUFFIX}"


def _decode(line: bytes) -> dict[str, Any] | None:
    try:
        entry = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return entry if isinstance(entry, dict) else None


def _mark(file: BinaryIO) -> str:
    from zlib import crc32

    return f"{crc32(file.readline()):08x}"


def _end_of(path: Path) -> tuple[int, bytes]:
    try:
        with path.open("rb", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            return size, os.pread(file.fileno(), 1, max(size - 1, 0))
    except FileNotFoundError:
        return 0, b""
