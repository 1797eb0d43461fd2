"""Jobs on disk: a folder each, under `jouet/jobs` in the common git dir.

`job.json` is the job as it started. Its supervisor locks the empty file `running`, and at the end
renames it to say how the job ended, because a rename is atomic and needs no room on a full disk.
Reading writes nothing and looks up no PID, so it is right inside a sandbox too.
"""

from __future__ import annotations

import fcntl
import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jouet.errors import NotFound
from jouet.jobs.record import Job, State
from jouet.text import unicode

if TYPE_CHECKING:
    from jouet.checkout import Checkout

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
