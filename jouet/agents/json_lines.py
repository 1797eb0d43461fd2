"""Read a plain or compressed file of JSON lines, one line at a time and within limits."""

from __future__ import annotations

import sys
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

from msgspec import DecodeError, ValidationError
from msgspec.json import Decoder

from jouet.base.errors import Precondition

T = TypeVar("T")

MAX_LINE_BYTES = 8 << 20
MAX_SKIPPED_BYTES = 256 << 20  # Of one line that is too long.
MAX_UNPACKED_BYTES = 1 << 30
MAX_LINES = 5_000_000
BUFFER_BYTES = 1 << 17
OPENING_LINES = 32
"""A file that shows no sign of a format in this many lines is not in that format."""

ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"

INVALID = "invalid"
UNKNOWN = "unknown"
TOO_LONG = "too long"
UNFINISHED = "unfinished"


class Lines:
    """Each pass opens the file anew, and starts `count`, `size` and `passed_over` again."""

    def __init__(
        self,
        path: Path,
        watch: Callable[[int, Any], object] | None = None,
        most_bytes: int = sys.maxsize,
    ) -> None:
        """`watch` is shown each record and its number first, so that one pass serves two uses."""
        self.path = path
        self.watch = watch
        self.most_bytes = most_bytes
        self.count = self.size = 0
        self.passed_over: Counter[str] = Counter()

    def records(self, decoder: Decoder[T], most: int = MAX_LINES) -> Iterator[tuple[int, T]]:
        """Those of the first `most` lines that fit the decoder's type, each with its number."""
        decode = decoder.decode
        for line in self._lines():
            if self.count > most:
                return
            try:
                record = decode(line)
            except ValidationError:
                self.passed_over[UNKNOWN] += 1
            except (DecodeError, UnicodeDecodeError, RecursionError):
                if line.strip():
                    self.passed_over[INVALID if line.endswith(b"\n") else UNFINISHED] += 1
            else:
                if self.watch:
                    self.watch(self.count, record)
                yield self.count, record

    def _lines(self) -> Iterator[bytes]:
        self.count, self.size, self.passed_over = 0, 0, Counter()
        with self._opened() as (file, allowed):
            skipped = 0
            while line := file.readline(BUFFER_BYTES if skipped else MAX_LINE_BYTES):
                self.size += len(line)
                if self.size > allowed:
                    raise self._past(f"unpacks to more than {allowed >> 20} MiB")
                if skipped > MAX_SKIPPED_BYTES:
                    raise self._past(f"has a line of more than {MAX_SKIPPED_BYTES >> 20} MiB")
                if skipped:
                    skipped = 0 if line.endswith(b"\n") else skipped + len(line)
                    continue
                self.count += 1
                if self.count > MAX_LINES:
                    raise self._past(f"has more than {MAX_LINES:,} lines")
                if len(line) == MAX_LINE_BYTES and not line.endswith(b"\n"):
                    self.passed_over[TOO_LONG] += 1
                    skipped = len(line)
                else:
                    yield line if self.count > 1 else line.removeprefix(BOM_UTF8)

    @contextmanager
    def _opened(self) -> Iterator[tuple[BinaryIO | BufferedIOBase, int]]:
        """The file's content, and how many bytes of it may be read."""
        try:
            with open(self.path, "rb", BUFFER_BYTES) as file:
                packed = file.read(len(ZSTD_MAGIC)) == ZSTD_MAGIC
                file.seek(0)
                if packed:
                    with self._unpacked(file) as content:
                        yield content, min(self.most_bytes, MAX_UNPACKED_BYTES)
                else:
                    yield file, self.most_bytes
        except OSError as error:
            raise Precondition(f"can't read {self.path}: {error.strerror}") from None

    @contextmanager
    def _unpacked(self, file: BinaryIO) -> Iterator[BufferedIOBase]:
        if sys.version_info >= (3, 14):
            from compression import zstd
        else:
            from backports import zstd

        try:
            with zstd.ZstdFile(file) as content:
                yield content
        except EOFError:
            self.passed_over[UNFINISHED] += 1
        except zstd.ZstdError as error:
            raise Precondition(f"{self.path} is damaged: {error}") from None

    def _past(self, limit: str) -> Precondition:
        return Precondition(f"{self.path} {limit}, the limit for a transcript")
