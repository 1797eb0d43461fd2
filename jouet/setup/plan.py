"""Collect setup's edits, so that they can be shown and agreed to before any is made."""

from __future__ import annotations

import copy
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from jouet import agents
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import split_bom
from jouet.base.errors import Precondition
from jouet.base.places import Places
from jouet.base.subprocesses import NoAnswer
from jouet.edits.changes import (
    MAX_SETTINGS_BYTES,
    Edit,
    as_text,
    read_exactly,
    real_path,
    refuse_stale,
)
from jouet.setup import launcher
from jouet.setup.created_files import Footprint, Marks


@dataclass(frozen=True, slots=True)
class Change(Edit):
    agent: str
    summary: str
    marks: Marks
    question: str | None = None
    """Set if the change needs a yes of its own. No later change to its file builds on it."""
    executable: bool = False
    again: Callable[[str], str] | None = None
    """Makes the same change to a newer text, for a file in which an agent keeps its own state."""

    def up_to_date(self) -> Change:
        if not self.again or (now := read_exactly(self.path, MAX_SETTINGS_BYTES)) == self.old:
            return self
        bom, text = split_bom(now or "")
        return replace(self, old=now, new=bom + self.again(text))

    def make(self, footprint: Footprint) -> None:
        if self.new is None:
            footprint.remove(self.target)
            return
        self.write()
        if self.again and self.old is None:
            self.target.chmod(0o600)  # The agent will put the user's account in it.
        if self.executable:
            self.target.chmod(self.target.stat().st_mode | 0o111)


@dataclass(frozen=True, slots=True)
class Approval(Change):
    """A change that the agent's own program makes. `path` is the file that it is about."""

    run: Callable[[], object] = field(kw_only=True)

    @property
    def action(self) -> str:
        return "approve"

    def make(self, footprint: Footprint) -> None:
        self.run()


def is_read_only(path: Path) -> bool:
    """A rename would replace a file that its owner has made read-only, so its mode counts too."""
    path = real_path(path)
    if not os.access(next(filter(os.path.exists, path.parents)), os.W_OK):
        return True
    return path.exists() and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o200)


class Plan:
    """Reads give each file as it will be once the changes so far have been made."""

    def __init__(self, places: Places) -> None:
        self.places = places
        self.changes: list[Change] = []
        self.by_hand: list[Change] = []
        """Changes to read-only files, which are left to the user."""
        self.notes: list[str] = []
        self.failures: list[str] = []
        """What `apply` asked an agent's own program for in vain."""
        self.stops_proxy = False
        self._texts: dict[Path, str | None] = {}
        self._limits: dict[Path, int] = {}
        self._marks = Footprint.load(places).files

    def read(self, path: Path) -> str:
        """The text without its BOM, line ends untouched. A missing file is empty."""
        return split_bom(self.exact_text(path) or "")[1]

    def expect_large(self, path: Path) -> None:
        self._limits[path] = MAX_SETTINGS_BYTES

    def marks(self, path: Path) -> Marks:
        return self._marks.setdefault(str(real_path(path)), Marks())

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
        old, marks = self.exact_text(path), self.marks(path)
        new = None if marks.created and not text else split_bom(old or "")[0] + text
        marks.created = new is not None and (marks.created or old is None)
        self._texts[real_path(path)] = new
        marks = copy.deepcopy(marks)
        change = Change(path, old, new, agent, summary, marks, question, executable, again)
        self.changes.append(change)

    def leave_read_only_files(self) -> None:
        """Move the changes that can't be made to `by_hand`, so that the others still are."""
        self.by_hand = [
            change
            for change in self.changes
            if not isinstance(change, Approval) and is_read_only(change.target)
        ]
        self.changes = [change for change in self.changes if change not in self.by_hand]
        for change in reversed(self.by_hand):
            self._texts[change.target] = change.old

    def add_launcher(self, caller: Caller) -> None:
        """Call this last. It puts the launcher first, since the other changes name it."""
        self.note_who_names_launcher()
        path = launcher.path(caller)
        old, new = (
            as_text(files.read_bytes(path)),
            as_text(os.fsencode(launcher.text(caller, path))),
        )
        if old != new or not os.access(path, os.X_OK):
            summary, marks = "the launcher that hooks run", Marks(created=True)
            self.changes.insert(0, Change(path, old, new, "jouet", summary, marks, executable=True))

    def drop_launcher(self, caller: Caller, *, also_for_teams: bool) -> None:
        """Remove it once nothing names it. Hooks that a team commits also find jouet on PATH."""
        self.note_who_names_launcher()
        path = launcher.path(caller)
        users = {Path(name) for name, marks in self._marks.items() if marks.names_launcher}
        # Should the footprint be lost.
        users |= {agent.settings(caller.env).file() for agent in agents.every()}
        name = f"{launcher.IN_DATA_HOME}{'/jouet' if also_for_teams else ''}"
        for user in users:
            self.expect_large(user)
            with suppress(Precondition, OSError):
                if name in (self.exact_text(user) or ""):
                    return
        if (old := as_text(files.read_bytes(path))) is not None:
            self.changes.append(Change(path, old, None, "jouet", "the launcher", Marks()))

    def note_who_names_launcher(self) -> None:
        for change in self.changes:
            names = launcher.IN_DATA_HOME in (change.new or "")
            change.marks.names_launcher = names
            self._marks.setdefault(str(change.target), Marks()).names_launcher = names

    def apply(self, changes: Sequence[Change]) -> None:
        """Make the changes that were agreed to, or none if a file is no longer as it was read."""
        if not changes:
            return
        refuse_stale([change for change in changes if not change.again])
        footprint = Footprint.load(self.places)
        # The footprint goes first, so that a disk which can't take it stops us before any change.
        for change in changes:
            footprint.make_room(change.target)
            footprint.files.setdefault(str(change.target), change.marks)
        footprint.save(self.places)
        try:
            for change in changes:
                try:
                    change.up_to_date().make(footprint)
                    footprint.files[str(change.target)] = change.marks
                except NoAnswer as error:
                    self.failures.append(f"{change.agent}: could not {change.summary}: {error}")
        finally:
            footprint.save(self.places)

    def exact_text(self, path: Path) -> str | None:
        if real_path(path) not in self._texts:
            limit = self._limits.get(path, files.MAX_TYPED_BYTES)
            self._texts[real_path(path)] = read_exactly(path, limit)
        return self._texts[real_path(path)]
