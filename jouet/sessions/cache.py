"""Cache values derived from a transcript, until the transcript or jouet's code changes."""

from __future__ import annotations

import os
from binascii import crc32
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from jouet import __version__
from jouet.base import files, redact, user_wrappers

Value = TypeVar("Value")


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


def _stamp(path: Path | str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _code() -> bytes:
    """All of the package, since any feature may derive a value with the help of any other."""
    stamps: list[str] = []
    for folder, inner, names in os.walk(Path(__file__).parent.parent):
        inner[:] = set(inner) - {"__pycache__"}
        stamps += (_stamp(f"{folder}/{name}") for name in names)
    settings = (user_wrappers.current(), redact.version())
    return fingerprint(f"{__version__} {settings} {sorted(stamps)}").to_bytes(8)


class Cache(Generic[Value]):
    """One file. Ask before reading a transcript, so that a write meanwhile outdates the value."""

    def __init__(self, path: Path, kind: type[Value]) -> None:
        self.path = path
        self.code = _code()
        self.stamps: dict[int, str] = {}
        self.kept: dict[int, tuple[str, Value]] = {}
        self.changed = False
        with suppress(OSError, msgspec.DecodeError):
            data = memoryview(path.read_bytes())
            if data[:12] == self._seal(data[12:]):
                form = dict[int, tuple[str, kind]]  # type: ignore[valid-type]
                self.kept = msgspec.msgpack.decode(data[12:], type=form)

    def get(self, transcript: Path) -> Value | None:
        key = fingerprint(str(transcript))
        self.stamps[key] = _stamp(transcript)
        kept = self.kept.get(key)
        return kept[1] if kept and kept[0] == self.stamps[key] else None

    def put(self, transcript: Path, value: Value) -> None:
        key = fingerprint(str(transcript))
        self.kept[key] = self.stamps[key], value
        self.changed = True

    def forget_the_rest(self) -> None:
        """Drop the transcripts that nobody asked about."""
        for key in self.kept.keys() - self.stamps.keys():
            del self.kept[key]
            self.changed = True

    def save(self) -> None:
        if self.changed:
            body = msgspec.msgpack.encode(self.kept)
            with suppress(OSError):
                files.replace(self.path, self._seal(body) + body)

    def _seal(self, body: bytes | memoryview) -> bytes:
        return self.code + crc32(body).to_bytes(4)
