"""What each command of a line would destroy, in whichever worktrees it reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import gitstate
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.places import Worktree
from jouet.rules.losses.earlier import FOLLOWED, Earlier
from jouet.rules.losses.folder import folder_of, follow, is_missing, linked_worktrees, suspects
from jouet.rules.losses.intent import EVERYTHING, Intent, intent_of
from jouet.rules.losses.work import Work
from jouet.shell.model import Command


class Loss(NamedTuple):
    work: Work
    paths: set[str]


class Survey:
    """Asks git about each worktree once, however many commands the line has."""

    def __init__(self, caller: Caller, commands: Sequence[Command]) -> None:
        self.caller = caller
        self.commands = commands
        self._works: dict[Path, Work | None] = {}

    def work(self, root: Path) -> Work | None:
        if root not in self._works:
            try:
                repository = gitstate.Repository.find(root, self.caller.env)
                self._works[root] = Work(Checkout(self.caller, repository))
            except gitstate.NotARepository:
                self._works[root] = None
        return self._works[root]

    def losses(self, command: Command) -> list[Loss]:
        """`command` is one of the line's own, or a copy that a rule's matcher has read again."""
        if id(command) in self._losses:
            return self._losses[id(command)]
        same = (c for c in self.commands if c.argv == command.argv)
        return [loss for original in same for loss in self._losses[id(original)]]

    @cached_property
    def _losses(self) -> dict[int, list[Loss]]:
        found: dict[int, list[Loss]] = {id(command): [] for command in self.commands}
        earlier: dict[Work, Earlier] = {}
        last = max((n for n, c in enumerate(self.commands) if intent_of(c)), default=-1)
        for n, command in enumerate(self._located(self.commands[: last + 1])):
            intent = command and intent_of(command)
            if not command or not (intent or FOLLOWED.intersection(command.subcommands[:1])):
                continue
            folder = folder_of(command, self.caller)
            removes = intent and intent.action == "remove-worktree"
            if intent and folder is None and not removes:
                # After a `cd` that we can't follow, any path may be the one meant.
                intent = intent._replace(paths=EVERYTHING)
            for place in self._places(intent, folder):
                worktree = Worktree.around(place) if place.is_dir() else None
                if not worktree or not (work := self.work(worktree.root)):
                    continue
                before = earlier[work] = earlier.get(work) or Earlier(work)
                if intent and (paths := before.lost_to(intent, place)):
                    found[id(self.commands[n])].append(Loss(work, paths))
                if n < last and not removes:
                    before.note(command, place, is_exact=folder is not None)
        return found

    def _located(self, commands: Sequence[Command]) -> Iterator[Command | None]:
        """Each git command where it runs if a `cd` fails. None for the others, and if it won't."""
        reached: str | None = "."
        may_go_on = False
        for command in commands:
            # A folder that the line makes lies in the worktree that its `cd` starts from.
            may_go_on |= command.program == "mkdir"
            may_go_on |= command.program in ("cd", "pushd") and not command.owns_success
            if not is_missing(command, self.caller):
                reached = command.directory
                yield command if command.program == "git" else None
            elif may_go_on and command.program == "git":
                # It may run elsewhere after all, so we can't rely on it to keep anything.
                yield command._replace(directory=reached, owns_success=False)
            else:
                yield None

    def _places(self, intent: Intent | None, folder: Path | None) -> list[Path]:
        here = Worktree.around(folder or self.caller.cwd)
        if not intent or intent.action != "remove-worktree":
            return [folder] if folder else suspects(here) if here else []
        linked = linked_worktrees(here) if here else []
        name = intent.paths[0]
        if intent.paths == EVERYTHING or not (named := follow(folder, name, self.caller)):
            return linked
        # git also takes the last parts of a worktree's path for its name.
        return [root for root in linked if root == named or str(root).endswith(f"/{name}")]
