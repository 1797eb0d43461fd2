"""Keep track of the sessions that are running, where they work, and the files that they change.

Each session has a log of JSON lines in the state folder, since it may work in several repositories.
Tool hooks read these, so this imports nothing heavy and runs no git.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.files import changed_at, remove_older
from jouet.base.places import Worktree
from jouet.base.text import checksum

LIVE_SECONDS = 1800  # An agent that is killed reports no end, so silence has to count as one.
KEPT_SECONDS = 30 * 86400
RUNNING, ENDED = "running", "ended"


class Session:
    """What one session's log says. A session that has none yet is empty."""

    def __init__(self, log: Path) -> None:
        self.log = log
        self.id = self.agent = self.transcript = ""
        self.active = 0.0
        self.next_measure = 0
        """The size that its transcript must reach before its context is measured again."""
        self.worktrees: dict[str, str] = {}
        """The common git dir of each worktree that it has been in, by the worktree's top."""
        self.named: dict[str, dict[str, int]] = {}
        """By worktree, each file that it set out to write, and the file's change time then."""
        self.ran_writers: set[str] = set()
        """The worktrees in which it ran a command that may have changed any file."""
        with suppress(FileNotFoundError):
            self.active = log.stat().st_mtime
            for line in log.read_bytes().splitlines():
                with suppress(ValueError, TypeError):  # A hook was killed as it wrote.
                    self._apply(*json.loads(line))

    @classmethod
    def of(cls, caller: Caller, id: str) -> Session:
        running, ended = (_folder(caller, state) / checksum(id) for state in (RUNNING, ENDED))
        return cls(ended if ended.exists() else running)

    @classmethod
    def running(cls, caller: Caller, id: str, agent: str, transcript: str | None) -> Session:
        """Open the log of the session that a hook is answering, which may have been resumed."""
        session, folder = cls.of(caller, id), _folder(caller, RUNNING)
        if session.log.parent != folder:
            session.move_to(folder)
        known = (id, agent, transcript or session.transcript)
        if known == (session.id, session.agent, session.transcript):
            os.utime(session.log)
        else:
            session.add("session", *known)
        return session

    def is_live(self, caller: Caller) -> bool:
        return self.log.parent.name == RUNNING and caller.clock() - self.active < LIVE_SECONDS

    def has_changed(self, root: str, path: str) -> bool:
        """A call that was refused, or that failed, left the file as it was."""
        before = self.named.get(root, {}).get(path)
        return before is not None and changed_at(f"{root}/{path}") != before

    def has_edited(self, root: str) -> bool:
        return any(self.has_changed(root, path) for path in self.named.get(root, ()))

    def worked_in(self, root: str) -> bool:
        return root in self.ran_writers or self.has_edited(root)

    def enter(self, worktree: Worktree) -> None:
        if str(worktree.root) not in self.worktrees:
            self.add("worktree", str(worktree.root), str(worktree.common_dir))

    def will_write(self, worktree: Worktree, path: str | None) -> None:
        """Without a path, the call may write any file of the worktree."""
        root = str(worktree.root)
        self.enter(worktree)
        if path is None and root not in self.ran_writers:
            self.add("writer", root)
        elif path is not None and path not in self.named.get(root, ()):
            self.add("file", root, path, changed_at(f"{root}/{path}"))

    def end(self, caller: Caller) -> None:
        self.move_to(_folder(caller, ENDED))
        for state in (RUNNING, ENDED):
            remove_older(_folder(caller, state), caller.clock() - KEPT_SECONDS)

    def add(self, *entry: str | int) -> None:
        _make(self.log.parent)
        with self.log.open("a") as log:
            log.write(json.dumps(entry) + "\n")
        self._apply(*entry)

    def move_to(self, folder: Path) -> None:
        _make(folder)
        with suppress(FileNotFoundError):
            self.log.rename(folder / self.log.name)
        self.log = folder / self.log.name

    def _apply(self, *entry: object) -> None:
        match entry:
            case ("session", str(id), str(agent), str(transcript)):
                self.id, self.agent, self.transcript = id, agent, transcript
            case ("worktree", str(root), str(common_dir)):
                self.worktrees[root] = common_dir
            case ("file", str(root), str(path), int(changed)):
                self.named.setdefault(root, {}).setdefault(path, changed)
            case ("writer", str(root)):
                self.ran_writers.add(root)
            case ("measure", int(size)):
                self.next_measure = size


def live_sessions(caller: Caller, apart_from: Session | None = None) -> Iterator[Session]:
    since = caller.clock() - LIVE_SECONDS
    for log in _folder(caller, RUNNING).glob("*"):
        with suppress(FileNotFoundError):
            if not (apart_from and log == apart_from.log) and log.stat().st_mtime > since:
                yield Session(log)


def _folder(caller: Caller, state: str) -> Path:
    return caller.places.state / "sessions-at-work" / state


def _make(folder: Path) -> None:
    if not folder.exists():
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
