"""A job's output. A full `log` becomes `log.1`, then `log.2` replaces that, and so on."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from jouet.jobs.store import LOG
from jouet.records import Record
from jouet.text import shorten

PART_BYTES = 8 << 20
MAX_LINE = 2000


class Tail(Record, frozen=True):
    lines: tuple[str, ...] = ()
    earlier_lines: int | None = None
    long_lines: int | None = None
    """How many of `lines` were cut to `MAX_LINE` characters."""
    dropped_bytes: int | None = None
    """The oldest output, deleted to keep the log within its limit."""


class Writer:
    """Never fails: a job must not die of its log."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.file = self._open()
        self.size = self.parts = self.unlogged = 0

    def write(self, data: bytes) -> None:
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
    total = output.count(b"\n") + 1
    shown = min(most, total)
    last = output.rsplit(b"\n", shown)[-shown:]
    lines = [line.removesuffix(b"\r").decode(errors="replace") for line in last]
    return Tail(
        tuple(shorten(line, MAX_LINE) for line in lines),
        earlier_lines=total - shown or None,
        long_lines=sum(len(line) > MAX_LINE for line in lines) or None,
        dropped_bytes=max(part - 1, 0) * PART_BYTES or None,
    )
