"""File changes that are drawn up first, so that they can be shown, agreed to and then applied."""

from __future__ import annotations

import codecs
import copy
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from jouet import agents
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.places import Places
from jouet.setup import launcher
from jouet.setup.created_files import Footprint, Marks

MAX_LARGE_BYTES = 64 << 20


@dataclass(frozen=True, slots=True)
class Change:
    agent: str
    path: Path
    old: bytes | None
    """None is no file, here and in `new`."""
    new: bytes | None
    summary: str
    marks: Marks
    question: str | None = None
    """Set if the change needs a yes of its own. No later change to its file builds on it."""
    executable: bool = False
    again: Callable[[str], str] | None = None
    """Makes the same change to a newer text, for a file in which an agent keeps its own state."""

    @property
    def action(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "edit"

    @property
    def target(self) -> Path:
        return _real(self.path)

    def is_stale(self) -> bool:
        return files.read_bytes(self.path, MAX_LARGE_BYTES) != self.old

    def up_to_date(self) -> Change:
        if not self.again or (now := files.read_bytes(self.path, MAX_LARGE_BYTES)) == self.old:
            return self
        return replace(self, old=now, new=_encoded(self.again(_decoded(self.path, now)), now))

    def make(self, footprint: Footprint) -> None:
        if self.new is None:
            footprint.remove(self.target)
            return
        files.replace(self.target, self.new)
        if self.again and self.old is None:
            self.target.chmod(0o600)  # The agent will put the user's account in it.
        if self.executable:
            self.target.chmod(self.target.stat().st_mode | 0o111)


class Plan:
    """Reads give each file as it will be once the changes so far have been made."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.changes: list[Change] = []
        self.notes: list[str] = []
        self._bytes: dict[Path, bytes | None] = {}
        self._limits: dict[Path, int] = {}
        self._marks = Footprint.load(places).files

    def read(self, path: Path) -> str:
        """The text without its BOM, line ends untouched. A missing file is empty."""
        return _decoded(path, self._current(path))

    def expect_large(self, path: Path) -> None:
        self._limits[path] = MAX_LARGE_BYTES

    def marks(self, path: Path) -> Marks:
        return self._marks.setdefault(str(_real(path)), Marks())

    def write(
        self,
        agent: str,
        path: Path,
        text: str,
        summary: str,
        question: str | None = None,
        *,
        executable: bool = False,
        again: Callable[[str], str] | None = None,
    ) -> None:
        """A file that we created goes when `text` is empty."""
        if text == self.read(path):
            return
        old, marks = self._current(path), self.marks(path)
        new = None if marks.created and not text else _encoded(text, old)
        marks.created = new is not None and (marks.created or old is None)
        self._bytes[_real(path)] = new
        marks = copy.deepcopy(marks)
        change = Change(agent, path, old, new, summary, marks, question, executable, again)
        self.changes.append(change)

    def add_launcher(self, caller: Caller) -> None:
        """Call this last. It puts the launcher first, since the other changes name it."""
        self.note_who_names_launcher()
        path = launcher.path(caller)
        old, new = files.read_bytes(path), os.fsencode(launcher.text(caller, path))
        if old != new or not os.access(path, os.X_OK):
            summary, marks = "the launcher that hooks run", Marks(created=True)
            self.changes.insert(0, Change("jouet", path, old, new, summary, marks, executable=True))

    def drop_launcher(self, caller: Caller, *, also_for_teams: bool) -> None:
        """Remove it once nothing names it. Hooks that a team commits also find jouet on PATH."""
        self.note_who_names_launcher()
        path = launcher.path(caller)
        users = {Path(name) for name, marks in self._marks.items() if marks.names_launcher}
        # Should the footprint be lost.
        users |= {agent.settings(caller.env).file() for agent in agents.every()}
        name = f"{launcher.IN_DATA_HOME}{'/jouet' if also_for_teams else ''}".encode()
        for user in users:
            self.expect_large(user)
            with suppress(Precondition, OSError):
                if name in (self._current(user) or b""):
                    return
        if (old := files.read_bytes(path)) is not None:
            self.changes.append(Change("jouet", path, old, None, "the launcher", Marks()))

    def note_who_names_launcher(self) -> None:
        for change in self.changes:
            names = launcher.IN_DATA_HOME.encode() in (change.new or b"")
            change.marks.names_launcher = names
            self._marks.setdefault(str(change.target), Marks()).names_launcher = names

    def apply(self, changes: Sequence[Change]) -> None:
        """Make the changes that were agreed to, or none if a file is no longer as it was read."""
        if not changes:
            return
        for change in {change.target: change for change in reversed(changes)}.values():
            if not change.again and change.is_stale():
                problem = f"{change.path} has changed since it was read, so nothing was written"
                raise Precondition(problem, hint="run this again")
        footprint = Footprint.load(self.places)
        # The footprint goes first, so that a disk which can't take it stops us before any change.
        for change in changes:
            footprint.make_room(change.target)
            footprint.files.setdefault(str(change.target), change.marks)
        footprint.save(self.places)
        try:
            for change in changes:
                change.up_to_date().make(footprint)
                footprint.files[str(change.target)] = change.marks
        finally:
            footprint.save(self.places)

    def _current(self, path: Path) -> bytes | None:
        if _real(path) not in self._bytes:
            self._bytes[_real(path)] = files.read_bytes(
                path, self._limits.get(path, files.MAX_TYPED_BYTES)
            )
        return self._bytes[_real(path)]


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _decoded(path: Path, data: bytes | None) -> str:
    try:
        return (data or b"").decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Precondition(f"{path}:{line}: not UTF-8 text", hint="save it as UTF-8") from error


def _encoded(text: str, old: bytes | None) -> bytes:
    return text.encode("utf-8-sig" if old and old.startswith(codecs.BOM_UTF8) else "utf-8")
