"""Find the uncommitted work that `rm` and its kin would delete inside the project."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from jouet.base.caller import Caller
from jouet.shell.deleted_places import GENERATED, Target, is_build_output
from jouet.snapshots.line_losses import Stake, Survey
from jouet.snapshots.work_at_risk import MAX_IGNORED_FILES, Work
from jouet.store import plain_folder


class DeletionSurvey(Survey):
    def __init__(self, caller: Caller, targets: Sequence[Target], program: str) -> None:
        super().__init__(caller if caller.worktree else plain_folder.created(caller, GENERATED), ())
        self._targets, self._program = targets, program

    @cached_property
    def stakes(self) -> dict[Work, Stake]:
        top = self.work(self.caller)
        found: dict[Work, set[str]] = {}
        for target in self._targets if top else ():
            # A target inside a submodule or a nested repository is that one's work.
            folder = os.path.dirname(target.path)
            inner = self.work(self.caller.at(Path(folder)), top) if self._is_below(folder) else None
            if work := inner or top:
                found.setdefault(work, set()).update(_lost(work, target))
        return {work: self._stake(lost) for work, lost in found.items() if lost}

    def _is_below(self, folder: str) -> bool:
        worktree = self.caller.worktree
        return bool(worktree and folder.startswith(f"{worktree.root}/"))

    def _stake(self, lost: set[str]) -> Stake:
        precious = {path for path in lost if not is_build_output(path)}
        worth_saving = lost if len(lost - precious) <= MAX_IGNORED_FILES else precious
        return Stake(lost=worth_saving, names={self._program: None}, must_keep=precious)


def _lost(work: Work, target: Target) -> Iterator[str]:
    name = os.path.relpath(target.path, work.root)
    prefix = "" if name == "." else f"{name}/"
    dirty = (f"{c.path}/" for c in work.status.changes if c.submodule and c.submodule != "C")
    found = [p for p in (*work.paths, *work.hidden, *dirty) if f"{p}/".startswith(prefix)]
    for entry in (path.removesuffix("/") for path in work.ignored):
        deeper = entry if f"{entry}/".startswith(prefix) else name
        if f"{deeper}/".startswith(f"{entry}/") and not is_build_output(deeper):
            found += work.files(deeper)
    for path in found:
        parts = path.removeprefix(prefix).split("/")
        if not target.only or any(fnmatchcase(p, glob) for p in parts for glob in target.only):
            yield path
