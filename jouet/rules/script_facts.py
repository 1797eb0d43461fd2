"""Answer a script's questions about the checkout, from the real one or from an example."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from jouet.base.caller import Caller
from jouet.base.own_processes import OutOfTime, time_limit
from jouet.base.settings import SNAPSHOT_TIMEOUT_MS
from jouet.base.text import shorten, unicode
from jouet.lua.sandbox import Fault
from jouet.rules.verdict import Case
from jouet.shell.deleted_places import GENERATED, is_build_output, project_of, targets
from jouet.shell.model import Command
from jouet.shell.working_directory import folder_of, git_caller, linked_worktrees
from jouet.snapshots import risky_commands
from jouet.snapshots.git_intent import intent_of

if TYPE_CHECKING:
    from gitstate import Status
    from jouet.snapshots.line_losses import Survey
    from jouet.snapshots.work_at_risk import Work

SHORT_HASH = 12
MOST_REASON = 200
CLEAN: Mapping[str, Any] = {
    "worktrees": 1,
    "branch": "main",
    "uncommitted": [],
    "untracked": [],
    "stashes": [],
    "unsaved": [],
    "secrets": [],
}


class Real:
    def __init__(self, case: Case) -> None:
        self.must_stop = False
        """A script asked for a snapshot, and work that would be lost is not in it."""
        self._case = case
        self._deadline: float | None = None
        self._failure: str | None = None

    def worktrees(self, command: Command | None) -> int:
        worktree = self._caller(command).worktree
        return 1 + len(linked_worktrees(worktree.common_dir)) if worktree else 0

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
        return [entry[:SHORT_HASH] for entry in work.stashes] if work else []

    def discards(self, command: Command | None) -> list[str]:
        paths: dict[str, None] = {}
        if command and self._is_risky and self._is_surveyed:
            for loss in self._survey.losses(command):
                paths |= dict.fromkeys(loss.work.prefix + path for path in sorted(loss.paths))
        return list(paths)

    def save_snapshot(self, command: Command | None) -> dict[str, object] | None:
        if not self._case.live:
            return None
        nothing = {"restore": [], "unsaved": [], "days": risky_commands.KEEP_DAYS}
        return self._rescue if self._is_risky else nothing

    def deleted(self, command: Command | None) -> list[dict[str, str]]:
        return _deleted(self._case, command)

    def save_deleted(self, command: Command | None) -> list[str]:
        return self._unsaved_deletions if self._case.live else []

    def secrets_to_commit(self, command: Command | None) -> list[str]:
        from jouet.rules import secrets_to_commit

        caller = self._caller(command)
        if not (command and caller.worktree and self._case.line) or command.elsewhere:
            return []
        return secrets_to_commit.paths(command, self._case.line.commands, caller)

    @cached_property
    def _unsaved_deletions(self) -> list[str]:
        caller, line = self._case.caller, self._case.line.commands if self._case.line else ()
        found = {
            target: command.program
            for command in line
            for target in targets(command, line, caller)
            if target.place == "worktree" and os.path.lexists(target.path)
            if os.path.basename(target.path) not in GENERATED
        }
        if not found:
            return []
        from jouet.snapshots.deleted_files import DeletionSurvey
        from jouet.snapshots.save_before_command import Rescue, rescue

        names = (os.path.relpath(target.path, project_of(caller)) for target in found)
        done = Rescue(stop=not all(map(is_build_output, names)))
        try:
            with self._in_time():
                rescue(DeletionSurvey(caller, list(found), ", ".join({*found.values()})), done)
        except Exception as error:  # Whatever went wrong, these files have no copy.
            done.unsaved.append(shorten(str(error), MOST_REASON))
        return [*done.unsaved, *filter(None, [self._failure])] if done.stop else []

    @cached_property
    def _commands(self) -> tuple[Command, ...]:
        """The survey follows git's aliases by itself."""
        line = self._case.line
        return tuple(one for one in line.commands if not one.from_alias) if line else ()

    @cached_property
    def _is_risky(self) -> bool:
        """Most git commands aren't, and this spares them loading a git library."""
        gits = (risky_commands.with_subcommand(c) for c in self._commands if c.program == "git")
        return any(map(risky_commands.may_discard, filter(None, gits)))

    @cached_property
    def _rescue(self) -> dict[str, object]:
        from jouet.snapshots.save_before_command import Rescue, rescue

        done = Rescue()
        if self._is_surveyed:
            with self._in_time():
                rescue(self._survey, done)
        else:
            done.stop = any(map(risky_commands.is_meant_to_discard, self._commands))
        done.unsaved += filter(None, [self._failure])
        self.must_stop = done.stop
        return vars(done)

    @cached_property
    def _is_surveyed(self) -> bool:
        with self._in_time():
            _ = self._survey.stakes
        return not self._failure

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        """All that is done for a call that is about to run shares one limit of time."""
        if not self._case.live:
            yield
            return
        seconds = self._case.caller.settings[SNAPSHOT_TIMEOUT_MS] / 1000
        self._deadline = self._deadline or time.monotonic() + seconds
        try:
            with time_limit(self._deadline - time.monotonic()):
                yield
        except OutOfTime:
            self._failure = f"saving took more than {seconds:g} s ({SNAPSHOT_TIMEOUT_MS.key})"

    @cached_property
    def _survey(self) -> Survey:
        from jouet.snapshots.line_losses import Survey

        return Survey(self._case.caller, self._commands, self._case.call.command or "")

    def _caller(self, command: Command | None) -> Caller:
        caller = self._case.caller
        return git_caller(command, caller, folder_of(command, caller) or caller.cwd) or caller

    def _work(self, command: Command | None) -> Work | None:
        return self._survey.work(self._caller(command))

    def _status(self, command: Command | None) -> Status | None:
        work = self._work(command)
        return work.status if work else None


class Given:
    must_stop = False

    def __init__(self, case: Case, given: Mapping[str, Any]) -> None:
        self._case = case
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
        if not (command and command.program == "git" and command.subcommands):
            return []
        if (
            dropped := risky_commands.dropped_stashes(command)
        ) and not risky_commands.applies_stash(command):
            return list(self._facts["stashes"][dropped])
        if not (intent := intent_of(command)):
            return []
        return intent.among(self._facts["uncommitted"], self._facts["untracked"])

    def save_snapshot(self, command: Command | None) -> None:
        return None

    def deleted(self, command: Command | None) -> list[dict[str, str]]:
        return _deleted(self._case, command)

    def save_deleted(self, command: Command | None) -> object:
        return self._facts["unsaved"]

    def secrets_to_commit(self, command: Command | None) -> object:
        return self._facts["secrets"]


def _deleted(case: Case, command: Command | None) -> list[dict[str, str]]:
    found = targets(command, case.line.commands, case.caller) if command and case.line else ()
    return [{"place": target.place, "path": unicode(target.path)} for target in found]
