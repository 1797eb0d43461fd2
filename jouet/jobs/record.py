"""What is known of a job."""

from __future__ import annotations

from typing import Literal

from jouet.records import Moment, Record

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
