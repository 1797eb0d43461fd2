"""Keep a turn that is under way in a folder of the git dir, with its first checkpoint.

The folder also gets a copy of each file that a call is about to change by name. That is how
ignored files are saved, and what git doesn't keep of tracked ones, such as their permissions.
"""

from __future__ import annotations

import json
import marshal
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from jouet.base import locks
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.text import checksum
from jouet.shell.deleted_places import GENERATED
from jouet.snapshots.turns.calls import FOLDER

OPEN_TURNS = "jouet/open-turns"  # In the common git dir.
FACTS, IGNORED, COPY = "turn.json", "ignored", ".copy"
MAX_FOLDER_FILES = 2000
TOO_LARGE = -1  # In place of a copy's mode.


class Facts(NamedTuple):
    id: str
    session: str
    agent: str
    request: str
    root: str
    git_dir: str
    """Relative to the common git dir, so it still names the worktree after a move."""
    started: float
    since: int
    """When it started, by the clock of the files."""
    gap: str | None = None
    """Why there is no checkpoint, if there is none."""
    operation: str | None = None
    reflog_top: str | None = None
    until: int | None = None
    """When the agent reported its end, by the clock of the files."""


class OpenTurn(NamedTuple):
    folder: Path

    @classmethod
    def of(cls, worktree: Worktree, session: str) -> OpenTurn:
        return cls(worktree.common_dir / OPEN_TURNS / checksum((session, str(worktree.root))))

    @classmethod
    def every(cls, common_dir: Path) -> list[OpenTurn]:
        return [cls(folder) for folder in (common_dir / OPEN_TURNS).glob("*")]

    @contextmanager
    def locked(self, patience: float, *, create: bool = False) -> Iterator[bool]:
        """Keep the session's other calls waiting. Gives False if the turn has ended meanwhile."""
        if create and not self.folder.exists():
            self.folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.folder.mkdir(mode=0o700, exist_ok=True)
        try:
            lock = os.open(self.folder, os.O_RDONLY)
        except FileNotFoundError:
            yield False
            return
        try:
            if not locks.take(lock, patience):
                raise locks.Busy("another jouet is still taking this turn's checkpoint")
            is_there = self.folder.exists() and os.path.samestat(os.fstat(lock), self.folder.stat())
            if is_there:
                os.utime(lock)
            yield is_there
        finally:
            os.close(lock)

    def facts(self) -> Facts | None:
        try:
            return Facts(**json.loads((self.folder / FACTS).read_bytes()))
        except (FileNotFoundError, NotADirectoryError, ValueError, TypeError):
            return None

    def write(self, facts: Facts) -> None:
        draft = self.folder / f"{FACTS}.new"
        draft.write_text(json.dumps(facts._asdict()))
        draft.replace(self.folder / FACTS)

    def ignored(self) -> set[str]:
        """Return the files and folders that were ignored at the checkpoint."""
        return set(os.fsdecode((self.folder / IGNORED).read_bytes()).split("\0")) - {""}

    def write_ignored(self, paths: Iterable[str]) -> None:
        (self.folder / IGNORED).write_bytes(os.fsencode("\0".join(paths)))

    def copy(self, facts: Facts, paths: Iterable[str], room: int) -> None:
        """Copy what is at these paths, unless the turn has it already. `room` is in bytes."""
        ignored, top = self.ignored(), f"{facts.root}/"
        for path in paths:
            is_ignored = not ignored.isdisjoint((path, *map(str, Path(path).parents)))
            if is_folder(top + path):
                prefix = "" if path == "." else f"{path}/"
                inside = [path] if is_ignored else [p for p in ignored if p.startswith(prefix)]
                for entry in sorted(inside):
                    files = files_in(facts.root, entry)
                    if files is None:
                        self._write_copy(entry, TOO_LARGE, b"")
                    for file in files or ():
                        room -= self._copy(top, file, room, None)
            else:
                room -= self._copy(top, path, room, None if is_ignored else facts.since)

    def copies(self) -> Iterator[tuple[str, int, bytes]]:
        """Yield each path with its mode and content. The mode of an absent file is 0."""
        for file in self.folder.glob(f"*{COPY}"):
            with suppress(EOFError, ValueError, TypeError):  # The hook was killed as it wrote.
                yield marshal.loads(file.read_bytes())

    def _copy(self, top: str, path: str, room: int, unless_after: int | None) -> int:
        """Return the bytes taken. A file that the turn has changed is no longer as it started."""
        if (self.folder / f"{checksum(path)}{COPY}").exists():
            return 0
        try:
            found = os.lstat(top + path)
        except (OSError, ValueError):
            return self._write_copy(path, 0, b"") if unless_after is None else 0
        if unless_after is not None and found.st_ctime_ns >= unless_after:
            return 0
        if stat.S_ISLNK(found.st_mode):
            return self._write_copy(path, found.st_mode, os.fsencode(os.readlink(top + path)))
        if stat.S_ISREG(found.st_mode) and found.st_size <= room and os.access(top + path, os.R_OK):
            return self._write_copy(path, found.st_mode, Path(top + path).read_bytes())
        return self._write_copy(path, TOO_LARGE, b"")

    def _write_copy(self, path: str, mode: int, data: bytes) -> int:
        (self.folder / f"{checksum(path)}{COPY}").write_bytes(marshal.dumps((path, mode, data)))
        return len(data)


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def files_in(root: str, entry: str) -> list[str] | None:
    """List the files at an ignored path, without generated ones. None if there are too many."""

    def walk(path: str) -> Iterator[str]:
        if not is_folder(f"{root}/{path}"):
            yield path
            return
        with suppress(OSError):
            for name in os.listdir(f"{root}/{path}"):
                yield from walk(f"{path}/{name}") if name not in GENERATED else ()

    if not GENERATED.isdisjoint(entry.split("/")):
        return []
    files = list(islice(walk(entry), MAX_FOLDER_FILES + 1))
    return files if len(files) <= MAX_FOLDER_FILES else None


def session_file(caller: Caller, session: str, kind: str) -> Path:
    """Name the file with a session's `request`, its `open` turns, or what was `undone`.

    It is in no git dir, since a session may move between repositories.
    """
    return caller.places.state / FOLDER / "sessions" / f"{checksum(session)}.{kind}"


def append_to(file: Path, data: bytes) -> None:
    file.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.mkdir(mode=0o700, exist_ok=True)
    with file.open("ab") as stream:
        stream.write(data)
