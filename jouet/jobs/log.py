"""A job's output. A full `log` becomes `log.1`, then `log.2` replaces that, and so on."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from jouet.jobs.store import LOG
from jouet.records import Record
from jouet.redact import redact
from jouet.redact.stream import Stream
from jouet.text import shorten

PART_BYTES = 8 << 20
MAX_LINE = 2000
CONTEXT_LINES = 200
"""Read before the lines that are shown, which may start inside a private key."""


class Tail(Record, frozen=True):
    lines: tuple[str, ...] = ()
    earlier_lines: int | None = None
    long_lines: int | None = None
    """How many of `lines` were cut to `MAX_LINE` characters."""
    dropped_bytes: int | None = None
    """The oldest output, deleted to keep the log within its limit."""


class Writer:
    """Redacts what it is given. Never fails: a job must not die of its log."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        self.folder = folder
        self._stream = Stream(env)
        self.file = self._open()
        self.size = self.parts = self.unlogged = 0

    def write(self, data: bytes) -> None:
        self._store(self._stream.feed(data))

    def pause(self) -> None:
        """Call this when the job has been quiet for a moment."""
        self._store(self._stream.pause())

    def close(self) -> None:
        self._store(self._stream.close())

    def _store(self, data: bytes) -> None:
        with suppress(OSError):
            while data:
                if self.size == PART_BYTES:
                    self._turn_over()
                written = os.write(self.file, data[: PART_BYTES - self.size])
                self.size += written
                data = data[written:]
        self.unlogged += len(data)

    def _open(self) -> int:
        return os.open(self.folder / LOG, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)

    def _turn_over(self) -> None:
        # The log is gone already if an earlier try could rename it but not open the next.
        with suppress(FileNotFoundError):
            (self.folder / LOG).rename(self.folder / f"{LOG}.{self.parts + 1}")
        (self.folder / f"{LOG}.{self.parts}").unlink(missing_ok=True)
        full, self.file = self.file, self._open()
        os.close(full)
        self.size = 0
        self.parts += 1


def tail(folder: Path, most: int) -> Tail:
    numbers = (path.suffix[1:] for path in folder.glob(f"{LOG}.*"))
    part = max(map(int, filter(str.isdecimal, numbers)), default=0)
    output = b""
    for name in (f"{LOG}.{part}", LOG):
        with suppress(FileNotFoundError):
            output += (folder / name).read_bytes()
    if not output:
        return Tail()
    output = output.removesuffix(b"\n")
    # The rules may have grown since the log was written.
    total = output.count(b"\n") + 1
    wanted = min(most + CONTEXT_LINES, total)
    read = output.rsplit(b"\n", wanted)[-wanted:]
    hidden = redact(b"\n".join(read).decode(errors="replace")).split("\n")
    lines = [line.removesuffix("\r") for line in hidden[-most:]]
    earlier = total - wanted + len(hidden) - len(lines)
    return Tail(
        tuple(shorten(line, MAX_LINE) for line in lines),
        earlier_lines=earlier or None,
        long_lines=sum(len(line) > MAX_LINE for line in lines) or None,
        dropped_bytes=max(part - 1, 0) * PART_BYTES or None,
    )
