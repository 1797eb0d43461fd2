"""Keep each job's record and log in a folder under `jouet/jobs` in the git dir.

`job.json` is the job as it started. Its supervisor locks the empty file `running`, and at the end
renames it to say how the job ended, because a rename is atomic and needs no room on a full disk.
Reading writes nothing and looks up no PID, so it is right inside a sandbox too.
"""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import msgspec

from jouet.base.errors import NotFound
from jouet.base.records import Moment, Record
from jouet.base.redact import redact
from jouet.base.redact.stream import Stream
from jouet.base.text import shorten, unicode

if TYPE_CHECKING:
    from jouet.store.checkout import Checkout

State = Literal["running", "exited", "stopped", "lost"]


class Job(Record, kw_only=True, frozen=True):
    id: str
    name: str | None = None
    command: str
    worktree: str
    state: State
    exit_code: int | None = None
    """As a shell reports it: 128 plus the signal, if one ended the command."""
    pid: int | None = None
    """The command, which leads the job's process group."""
    supervisor_pid: int | None = None
    """The command's parent, which leads the job's session."""
    started_at: Moment
    ended_at: Moment | None = None
    log: str = ""
    unlogged_bytes: int | None = None
    """Output that the disk had no room for."""

    @property
    def summary(self) -> str:
        return f"exited {self.exit_code}" if self.state == "exited" else self.state

    @property
    def label(self) -> str:
        return f"{self.id} ({self.name})" if self.name else self.id


CHECKS = "checks.json"
RECORD = "job.json"
RUNNING = "running"
STOP = "stop"
LOG = "log"


def home(checkout: Checkout) -> Path:
    return checkout.repository.common_dir / "jouet" / "jobs"


def folders(checkout: Checkout) -> list[Path]:
    try:
        return [path for path in home(checkout).iterdir() if path.is_dir()]
    except (FileNotFoundError, NotADirectoryError):
        return []


def of_repository(checkout: Checkout) -> list[Job]:
    """Oldest first."""
    return sorted(filter(None, map(read, folders(checkout))), key=lambda job: job.started_at)


def of_worktree(checkout: Checkout) -> list[Job]:
    return [job for job in of_repository(checkout) if job.worktree == unicode(checkout.root)]


def find(checkout: Checkout, which: str) -> Job:
    """The job with this id, or else this worktree's newest with this name."""
    matches = [job for job in of_repository(checkout) if job.id == which]
    matches = matches or [job for job in of_worktree(checkout) if job.name == which]
    if not matches:
        raise NotFound(f"there is no job {which} here", hint="`jouet job ls --all` lists the ids")
    return matches[-1]


def pids(jobs: Iterable[Job]) -> set[int]:
    """The roots of the running jobs' process trees. One of them is each job's session id."""
    running = (job for job in jobs if job.state == "running")
    return {pid for job in running for pid in (job.pid, job.supervisor_pid) if pid}


def read(folder: Path) -> Job | None:
    """The job as it is now. None if it is still starting, was removed, or is damaged."""
    try:
        job = msgspec.json.decode((folder / RECORD).read_bytes(), type=Job)
        job = msgspec.structs.replace(job, id=folder.name, log=unicode(folder / LOG))
        return job if supervised(folder) else _ended(job, os.listdir(folder))
    except (FileNotFoundError, ValueError, msgspec.DecodeError):
        return None


def supervised(folder: Path) -> bool:
    try:
        with (folder / RUNNING).open("rb") as lock:
            # Shared, so that one reader doesn't take another for the supervisor.
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


def record_end(folder: Path, state: State, exit_code: int | None, at: float, unlogged: int) -> None:
    (folder / RUNNING).rename(folder / f"{state}_{exit_code}_{at:.6f}_{unlogged}")


def _ended(job: Job, names: list[str]) -> Job:
    for name in names:
        match name.split("_"):
            case ["exited" | "stopped" as state, exit_code, at, unlogged]:
                return msgspec.structs.replace(
                    job,
                    state=state,
                    exit_code=int(exit_code) if exit_code.isdecimal() else None,
                    ended_at=datetime.fromtimestamp(float(at), UTC),
                    unlogged_bytes=int(unlogged) or None,
                )
    return msgspec.structs.replace(job, state="lost")


# A job's output. A full `log` becomes `log.1`, then `log.2` replaces that, and so on.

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
