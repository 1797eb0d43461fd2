"""Define a handoff and a pickup, as they are stored and as `--json` prints them."""

from __future__ import annotations

import os
from typing import Annotated, Literal

from msgspec import Meta

from jouet.base.records import Moment, Record
from jouet.base.text import count
from jouet.checks.receipts import Check
from jouet.github.pull_request import PullRequest
from jouet.jobs.daemons import Daemon
from jouet.jobs.store import Job
from jouet.snapshots.store import Restored

FORMAT = 1

# A handoff may come from anywhere, and these go into git's arguments.
ObjectId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{40}([0-9a-f]{24})?\Z")]
ShortId = Annotated[str, Meta(pattern=r"\A[0-9a-f]{4,64}\Z")]


class Head(Record, frozen=True):
    commit: ObjectId
    subject: str = ""


class Upstream(Record, frozen=True):
    name: str
    commit: ObjectId | None = None
    """None when the upstream branch is gone."""
    ahead: int | None = None
    behind: int | None = None


class Uncommitted(Record, frozen=True):
    path: str
    code: str
    renamed_from: str | None = None
    staged: str | None = None
    """A digest of what the index holds, as `unstaged` is of the working file."""
    unstaged: str | None = None


class Process(Record, frozen=True):
    pid: Annotated[int, Meta(gt=0, lt=2**31)]
    started_after_boot: float
    """Tells it from a later process with the same PID, however the clock is set meanwhile."""
    command: str
    attach: str
    namespace: int | None = None
    """Its PID means nothing to a reader in another PID namespace, such as a sandbox."""


Tree = Literal["same", "changed", "unknown"]


class LastCheck(Check, frozen=True, kw_only=True):
    tree: Tree
    """The tree now, against the one that the check ran on."""


class Origin(Record, frozen=True):
    id: ShortId
    written_at: Moment
    branch: str | None = None


class SavedChanges(Record, frozen=True):
    snapshot: ShortId
    paths: int
    expires: Moment
    commits: int = 0
    series: ShortId | None = None
    """The `--with-changes` handoff whose work this keeps current."""
    builds_on: tuple[ShortId, ...] = ()
    """The snapshots that its worktree had saved or restored before, newest first."""

    @property
    def amount(self) -> str:
        files = [count(self.paths, "file")] if self.paths or not self.commits else []
        return " and ".join([count(self.commits, "unpushed commit")] * bool(self.commits) + files)


class RestoredCommits(Record, frozen=True):
    head: str
    count: int
    branch: str = ""
    """Empty for a detached HEAD."""
    new_branch: bool = False


class LastWords(Record, frozen=True):
    """What the handoff's session said. It comes from recall, and is no part of a stored handoff."""

    agent: str
    turn_id: str
    request: str = ""
    last_request: str = ""
    closing_words: str = ""
    todos: tuple[str, ...] = ()
    notice: str = ""


class Facts(Record, frozen=True, kw_only=True):
    """What git says of a worktree."""

    worktree: str
    branch: str | None = None
    upstream: Upstream | None = None
    head: Head | None = None
    operation: str | None = None
    returns_to: str | None = None
    """The branch that a rebase or bisect has left for the moment."""
    uncommitted: tuple[Uncommitted, ...] = ()
    untracked: tuple[str, ...] = ()

    @property
    def home_branch(self) -> str | None:
        return self.branch or self.returns_to

    @property
    def title(self) -> str:
        return self.home_branch or "detached HEAD"

    def same_work(self, other: Facts) -> bool:
        """Whether both are on one branch or, with no branch to go by, in one worktree."""
        same_place = self.home_branch is not None or self.worktree == other.worktree
        return self.home_branch == other.home_branch and same_place


class Handoff(Facts, frozen=True, kw_only=True):
    format: int
    id: ShortId
    written_at: Moment
    machine: str | None = None
    """The host's name. Another machine's processes, jobs and daemons can't be checked here."""
    session: str | None = None
    agent: str | None = None
    note: str | None = None
    pr: PullRequest | None = None
    checks: tuple[LastCheck, ...] = ()
    processes: tuple[Process, ...] = ()
    jobs: tuple[Job, ...] = ()
    daemons: tuple[Daemon, ...] = ()
    changes: SavedChanges | None = None
    automatic: bool = False
    carried_from: Origin | None = None
    """The handoff from which an automatic one has its `note`, `pr` and `changes`."""
    not_gathered: tuple[str, ...] = ()

    @property
    def origin(self) -> Origin:
        """The handoff whose writer gave this one its note: itself, unless that was carried."""
        return self.carried_from or Origin(self.id, self.written_at, self.home_branch)

    @property
    def from_elsewhere(self) -> bool:
        return self.machine not in (None, this_machine())


def this_machine() -> str:
    return os.uname().nodename


class Drift(Record, frozen=True):
    code: str
    message: str


class JobNow(Record, frozen=True):
    id: str
    then: str
    now: str
    """A job's state, or `gone`, or `elsewhere` for one on another machine."""
    exit_code: int | None = None


class DaemonNow(Record, frozen=True):
    id: str
    then: str
    now: str
    """pitchfork's status, or `gone`, or `unknown` when pitchfork could not be asked."""
    pid: int | None = None
    error: str | None = None


class Checkpoint(Record, frozen=True):
    date: Moment
    id: str | None = None
    message: str = ""


class EntireSession(Record, frozen=True, kw_only=True):
    id: str
    agent: str | None = None
    status: str | None = None
    last_active: Moment
    checkpoints: int
    last_checkpoint: Checkpoint
    files: tuple[str, ...] = ()


class Entire(Record, frozen=True):
    checkpoints: int
    since_handoff: int
    sessions: tuple[EntireSession, ...] = ()
    more_sessions: int | None = None
    notes: tuple[str, ...] = ()


class Pickup(Record, frozen=True, kw_only=True):
    path: str | None = None
    handoff: Handoff
    fallback: str | None = None
    """Why this handoff was chosen, when the worktree has none of its own."""
    see_also: tuple[str, ...] = ()
    """Other handoffs of this branch, and later jobs, that the reader would be sorry to miss."""
    words: LastWords | None = None
    restored: Restored | None = None
    restored_commits: RestoredCommits | None = None
    drift: tuple[Drift, ...] = ()
    checks: tuple[LastCheck, ...] = ()
    jobs: tuple[JobNow, ...] = ()
    daemons: tuple[DaemonNow, ...] = ()
    entire: Entire | None = None
    accurate: bool = False
    warnings: tuple[str, ...] = ()
