"""Keep the history of the config folder, in which every change is a commit.

The git dir lives in the data folder and nothing points to it, so the config folder may belong to a
dotfiles repository as well. pygit2 loads only once something is written.
"""

from __future__ import annotations

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.locks import Busy, locked
from jouet.store.config_repo import tracked
from jouet.store.config_repo.tracked import Recorded

if TYPE_CHECKING:
    from jouet.store.config_repo.writer import Writer

PASSING = (errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EACCES)  # No sign of a damaged history.
PATIENCE_SECONDS = 30.0


def login(caller: Caller) -> str:
    """Who makes a change that names no author."""
    return caller.env.get("USER") or caller.env.get("LOGNAME") or caller.places.home.name or "user"


def machine(caller: Caller) -> str:
    """The name that this machine's changes carry in the history."""
    return (caller.env.get("HOSTNAME") or os.uname().nodename).partition(".")[0]


class ConfigRepo:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.folder = caller.places.config
        self.git_dir = caller.places.data / "config.git"
        self._stamp = self.git_dir / tracked.STAMP

    def record_hand_edits(self) -> Recorded:
        """Commit what was edited by hand. This never waits, and only stats files if none was."""
        if not self._is_stamped(tracked.scan(self.folder)):
            with suppress(Busy), self.writing(patience=0) as writer:
                return writer.recorded
        return Recorded()

    def mark(self) -> str | None:
        """A value that changes with any file or commit, or None while something is unrecorded."""
        listing = tracked.scan(self.folder)
        with suppress(FileNotFoundError):
            if self._is_stamped(listing) and not (self.git_dir / tracked.JOURNAL).exists():
                head = self.git_dir / tracked.BRANCH
                at = head.read_bytes() if listing or head.exists() else b""
                return (at + tracked.fingerprint(listing)).hex()
        return None

    @contextmanager
    def writing(self, patience: float = PATIENCE_SECONDS) -> Iterator[Writer]:
        """Wait for other writers and commit hand edits. Check what a change needs inside this."""
        with locked(self.git_dir.with_suffix(".flock"), patience):
            import pygit2

            from jouet.store.config_repo.writer import Writer

            try:
                who, where = login(self.caller), machine(self.caller)
                writer = Writer(self.folder, self.git_dir, who, where, self.caller.clock)
                if (self.git_dir / tracked.JOURNAL).exists():
                    from jouet.store.config_repo import apply_merge

                    apply_merge.finish(writer)
                writer.catch_up()
                yield writer
            except pygit2.GitError as error:
                for number in PASSING:  # libgit2 gives the system's words, and not its number.
                    if (cause := os.strerror(number)) in str(error):
                        raise OSError(number, cause, str(self.git_dir)) from error
                hint = "move it aside to start a new history from the files as they are"
                raise Precondition(f"{self.git_dir} can't be used: {error}", hint=hint) from error

    def _is_stamped(self, listing: tracked.Listing) -> bool:
        try:
            stamp, stamped_at = self._stamp.read_bytes(), self._stamp.stat().st_mtime_ns
        except FileNotFoundError:
            return not listing and not self.git_dir.exists()
        # A file written in the same clock tick as the stamp could change again unnoticed.
        settled = all(found.st_ctime_ns < stamped_at for found in listing.values() if found)
        return settled and stamp == tracked.fingerprint(listing)
