"""A transcript as it was at one moment. Agents only append, so its length and time tell that."""

from __future__ import annotations

import os
from pathlib import Path

from jouet import ledger
from jouet.agents.transcript import Header
from jouet.caller import Caller
from jouet.errors import Failed, NotFound
from jouet.places import Worktree
from jouet.records import Record
from jouet.sessions import catalog
from jouet.sessions.reading import identify
from jouet.wind.note import key_of


class Version(Record, frozen=True):
    session: str
    harness: str
    transcript: str
    length: int
    modified_ns: int
    project: str | None = None
    """The worktree that the session began in, or else its folder."""

    @property
    def snapshot(self) -> str:
        """The transcript's path is no part of this, so moving the file changes nothing."""
        facts = (self.session, self.project or "", str(self.length), str(self.modified_ns))
        return key_of("review", *facts)

    def locate(self, caller: Caller) -> Path:
        """Its transcript, wherever its agent has moved that."""
        if (path := Path(self.transcript)).exists():
            return path
        return catalog.choose(caller, self.session, harness=self.harness)[0].path

    def is_current(self, caller: Caller) -> bool:
        try:
            stat = self.locate(caller).stat()
        except (OSError, Failed):
            return False
        return (stat.st_size, stat.st_mtime_ns) == (self.length, self.modified_ns)


def of(path: Path, header: Header | None = None) -> Version:
    header = header or identify(path)[1]
    try:
        stat = path.stat()
    except FileNotFoundError:
        raise NotFound(f"{path} does not exist") from None
    project = str(project_of(Path(header.cwd))) if header.cwd else None
    return Version(header.id, header.harness, str(path), stat.st_size, stat.st_mtime_ns, project)


def worktree_at(folder: Path | str | None) -> Worktree | None:
    """A folder that is gone has none, whatever repository is above where it was."""
    if not (folder and os.path.isabs(folder) and os.path.isdir(folder)):
        return None
    return Worktree.around(Path(folder).resolve())


def project_of(folder: Path) -> Path:
    worktree = worktree_at(folder)
    return worktree.root if worktree else folder


def repository_at(folder: Path | str | None) -> str | None:
    worktree = worktree_at(folder)
    return ledger.repository_of(worktree) if worktree else None
