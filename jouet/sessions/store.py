"""Work out a summary of each transcript, and cache it until the transcript or jouet changes.

A feature says what it wants of one transcript. The store reads those that changed, on every core,
and names those that can't be read. The cache is not redacted, so no summary in it holds raw text.
"""

from __future__ import annotations

import os
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from hashlib import blake2b
from pathlib import Path
from typing import Any, Generic, TypeVar

import msgspec

from jouet import __version__
from jouet.base import files, redact, user_wrappers
from jouet.base.caller import Caller
from jouet.base.errors import Failed, describe
from jouet.sessions import catalog

Value = TypeVar("Value")
Source = TypeVar("Source")

Progress = Callable[[Iterable[Any], int], Iterable[Any]]
"""It is given the answers to come and their number, and passes them on."""


def no_progress(answers: Iterable[Any], total: int) -> Iterable[Any]:
    return answers


def summaries(
    caller: Caller,
    name: str,
    kind: type[Value],
    summarize: Callable[[Path], Value],
    transcripts: Sequence[Path],
    progress: Progress,
    unreadable: Callable[[str], object],
) -> dict[Path, Value]:
    """As `read_each`, but only for the transcripts that the cache called `name` is behind."""
    cache = Cached(caller, dict[int, tuple[str, kind]], name)  # type: ignore[valid-type]
    code = _code_stamp()
    known = cache.get(code) or {}
    # The stamps are taken before reading, so that a write meanwhile outdates the summary.
    stamps = {path: (fingerprint(str(path)), file_stamp(path)) for path in transcripts}
    changed = [path for path, (key, now) in stamps.items() if known.get(key, [None])[0] != now]
    if changed and not known.keys() <= {key for key, _ in stamps.values()}:
        # Only transcripts that are gone are forgotten, since another period may want the rest.
        present = {fingerprint(str(path)) for path in (*catalog.paths(caller), *transcripts)}
        known = {key: entry for key, entry in known.items() if key in present}
    fresh = dict(read_each(summarize, changed, progress, unreadable))
    for path in changed:
        key, stamp = stamps[path]
        if path in fresh:
            known[key] = stamp, fresh[path]
        else:
            known.pop(key, None)
    found = {path: known[key][1] for path, (key, _) in stamps.items() if key in known}
    if fresh:
        cache.put(known, code)
    return found


def read_each(
    summarize: Callable[[Source], Value],
    transcripts: Sequence[Source],
    progress: Progress,
    unreadable: Callable[[str], object],
) -> Iterator[tuple[Source, Value]]:
    """Each transcript with its summary, in order. `unreadable` is told why one is left out."""
    from jouet.sessions import parallel

    answers = progress(parallel.each(partial(_attempt, summarize), transcripts), len(transcripts))
    for path, (summary, problem) in zip(transcripts, answers, strict=True):
        if problem is None:
            yield path, summary
        else:
            unreadable(problem)


def _attempt(summarize: Callable[[Source], Value], path: Source) -> tuple[Value | None, str | None]:
    try:
        return summarize(path), None
    except Failed as error:
        return None, error.message
    except OSError as error:
        return None, f"{path}: {error.strerror}"
    except Exception as error:  # One strange file must not cost the figures of all the others.
        return None, f"{path}: this is a bug in jouet: {describe(error)}"


class Cached(Generic[Value]):
    """One file for each `question`. A file that is damaged or can't be written is a miss."""

    def __init__(self, caller: Caller, kind: type[Value], name: str, *question: object) -> None:
        self.kind = kind
        file = f"kept/{name}-{fingerprint(str(question)):x}" if question else name
        self.path = caller.places.cache / file

    def get(self, made_from: object = None) -> Value | None:
        """What was put with the same `made_from`. With none, whatever is there, however old."""
        with suppress(OSError, ValueError):
            data = memoryview(self.path.read_bytes())
            origin, checksum, body = data[:8], data[8:12], data[12:]
            if (made_from is None or origin == _digest(made_from)) and checksum == _checksum(body):
                return msgspec.msgpack.decode(body, type=self.kind)
        return None

    def put(self, value: Value, made_from: object = None) -> Value:
        with suppress(OSError, OverflowError):
            body = msgspec.msgpack.encode(value)
            files.replace(self.path, _digest(made_from) + _checksum(body) + body)
        return value


def _digest(made_from: object) -> bytes:
    return fingerprint(f"{__version__} {made_from}").to_bytes(8)


def _checksum(body: bytes | memoryview) -> bytes:
    return crc32(body).to_bytes(4)


def fingerprint(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest())


def transcripts_stamp(caller: Caller) -> int:
    """A number that changes when any transcript does."""
    return fingerprint("\n".join(f"{path} {file_stamp(path)}" for path in catalog.paths(caller)))


def file_stamp(path: Path | str) -> str:
    try:
        stat = os.stat(path)
    except OSError:
        return ""
    return f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"


def _code_stamp() -> object:
    """It covers all of jouet, since any feature may make a summary with the help of any other."""
    stamps: list[str] = []
    for folder, inner, names in os.walk(Path(__file__).parent.parent):
        inner[:] = set(inner) - {"__pycache__"}
        stamps += (file_stamp(f"{folder}/{name}") for name in names)
    return user_wrappers.current(), redact.version(), sorted(stamps)
