"""Identify a transcript as it was at one moment, and remember which version was reviewed.

Agents only append, so its length and time tell that.
"""

from __future__ import annotations

import os
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import gitstate
from jouet import ledger
from jouet.agents.transcript import Header
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Failed, NotFound
from jouet.base.places import Worktree
from jouet.base.records import Record
from jouet.sessions import catalog
from jouet.sessions.reading import identify
from jouet.store.checkout import Checkout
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


TYPE = "review"

Receipt = dict[str, Any]
"""Receipts of other types share the ref, so its records are taken as they come."""


class Receipts:
    """One for each session, in its repository's refs, or in the state folder if it has none."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._stored: dict[str | None, dict[str, Receipt]] = {}

    def has(self, version: Version) -> bool:
        if version.project not in self._stored:
            collection = self._collection(version)
            self._stored[version.project] = collection.read().readable()[0] if collection else {}
        if self._stored[version.project].get(_id(version), {}).get("snapshot") == version.snapshot:
            return True
        with suppress(FileNotFoundError):
            return self._file(version).read_bytes() == version.snapshot.encode()
        return False

    def leave(self, version: Version) -> None:
        if collection := self._collection(version):
            at = datetime.fromtimestamp(self._caller.clock(), UTC).isoformat()
            receipt = {"type": TYPE, "snapshot": version.snapshot, "at": at}
            collection.update(lambda _: {_id(version): receipt}, "Record a review")
            self._stored.pop(version.project, None)
        else:
            files.replace(self._file(version), version.snapshot.encode())

    def _collection(self, version: Version) -> gitstate.Collection[Receipt] | None:
        if not (worktree := worktree_at(version.project)):
            return None
        us = self._caller
        try:
            checkout = Checkout.of(Caller(worktree.root, us.env, us.pid, us.clock))
        except gitstate.GitStateError:
            return None
        return checkout.collection("receipts", Receipt)

    def _file(self, version: Version) -> Path:
        return self._caller.places.state / "wind-reviews" / "receipts" / _id(version)


def _id(version: Version) -> str:
    return f"{TYPE}-{key_of(TYPE, version.session)}"
