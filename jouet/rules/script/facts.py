"""What a script may learn of the checkout: from the real one, or from what an example gives."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from jouet.places import Worktree
from jouet.rules.losses.folder import folder_of, linked_worktrees
from jouet.rules.losses.intent import intent_of
from jouet.rules.script.sandbox import Fault
from jouet.rules.verdict import Case
from jouet.shell.model import Command

if TYPE_CHECKING:
    from gitstate import Status
    from jouet.rules.losses.survey import Survey
    from jouet.rules.losses.work import Work

CLEAN: Mapping[str, Any] = {
    "worktrees": 1,
    "branch": "main",
    "uncommitted": [],
    "untracked": [],
    "stashes": [],
}


class Real:
    def __init__(self, case: Case) -> None:
        self._case = case

    def worktrees(self, command: Command | None) -> int:
        worktree = self._worktree(command)
        return 1 + len(linked_worktrees(worktree)) if worktree else 0

    def branch(self, command: Command | None) -> str | None:
        status = self._status(command)
        return status.branch if status else None

    def uncommitted(self, command: Command | None) -> list[str]:
        status = self._status(command)
        return [change.path for change in status.changes] if status else []

    def untracked(self, command: Command | None) -> list[str]:
        status = self._status(command)
        return status.untracked if status else []

    def stashes(self, command: Command | None) -> list[str]:
        work = self._work(command)
        return work.stashes() if work else []

    def discards(self, command: Command | None) -> list[str]:
        if not command or not (intent := intent_of(command)):
            return []
        # Most checkouts only change branch, and this spares them loading and running git.
        if not intent.may_touch(folder_of(command, self._case.caller)):
            return []
        return [path for loss in self._survey.losses(command) for path in sorted(loss.paths)]

    def save_snapshot(self, command: Command | None) -> dict[str, object] | None:
        return self._rescue if self._case.live else None

    @cached_property
    def _rescue(self) -> dict[str, object]:
        from jouet.rules.losses.rescue import rescue

        return rescue(self._survey)._asdict()

    @cached_property
    def _survey(self) -> Survey:
        from jouet.rules.losses.survey import Survey

        return Survey(self._case.caller, self._case.line.commands if self._case.line else ())

    def _worktree(self, command: Command | None) -> Worktree | None:
        caller = self._case.caller
        return Worktree.around(folder_of(command, caller) or caller.cwd)

    def _work(self, command: Command | None) -> Work | None:
        worktree = self._worktree(command)
        return self._survey.work(worktree.root) if worktree else None

    def _status(self, command: Command | None) -> Status | None:
        work = self._work(command)
        return work.status if work else None


class Given:
    def __init__(self, given: Mapping[str, Any]) -> None:
        for name, value in given.items():
            if name not in CLEAN:
                raise Fault(f"`given` has no fact {name!r}; it takes {', '.join(CLEAN)}")
            if not isinstance(list(value) if type(value) is tuple else value, type(CLEAN[name])):
                raise Fault(f"`given.{name}` must be like {CLEAN[name]!r}, not {value!r}")
        self._facts = {**CLEAN, **given}

    def worktrees(self, command: Command | None) -> object:
        return self._facts["worktrees"]

    def branch(self, command: Command | None) -> object:
        return self._facts["branch"]

    def uncommitted(self, command: Command | None) -> object:
        return self._facts["uncommitted"]

    def untracked(self, command: Command | None) -> object:
        return self._facts["untracked"]

    def stashes(self, command: Command | None) -> object:
        return self._facts["stashes"]

    def discards(self, command: Command | None) -> list[str]:
        if not command or not (intent := intent_of(command)):
            return []
        return intent.among(self._facts["uncommitted"], self._facts["untracked"])

    def save_snapshot(self, command: Command | None) -> None:
        return None
