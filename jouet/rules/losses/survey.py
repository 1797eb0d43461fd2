"""What each command of a line would destroy, in whichever worktrees it reaches."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import gitstate
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.places import Worktree
from jouet.rules.losses.folder import folder_of, follow, linked_worktrees
from jouet.rules.losses.intent import EVERYTHING, Intent, Words, intent_of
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
        self._lost: dict[tuple[Intent, Path], set[str]] = {}
        self._after_stash = dict(self._stashed())

    def work(self, root: Path) -> Work | None:
        if root not in self._works:
            try:
                repository = gitstate.Repository.find(root, self.caller.env)
                self._works[root] = Work(Checkout(self.caller, repository))
            except gitstate.NotARepository:
                self._works[root] = None
        return self._works[root]

    def losses(self, command: Command) -> Iterator[Loss]:
        if not (intent := intent_of(command)):
            return
        folder = folder_of(command, self.caller)
        if folder is None and intent.action != "remove-worktree":
            # After a `cd` that we can't follow, any path of this worktree may be the one meant.
            intent = intent._replace(paths=EVERYTHING)
        for place in self._places(intent, folder):
            worktree = Worktree.around(place) if place.is_dir() else None
            if not worktree or not (work := self.work(worktree.root)):
                continue
            if (intent, place) not in self._lost:
                self._lost[intent, place] = work.lost_to(intent, place)
            paths = self._lost[intent, place]
            if id(command) in self._after_stash:
                untracked = work.status.untracked if self._after_stash[id(command)] else ()
                paths = paths.difference(work.edited, work.staged, untracked)
            if paths:
                yield Loss(work, paths)

    def _places(self, intent: Intent, folder: Path | None) -> list[Path]:
        here = Worktree.around(folder or self.caller.cwd)
        if intent.action != "remove-worktree":
            return [folder] if folder else [here.root] if here else []
        linked = linked_worktrees(here) if here else []
        name = intent.paths[0]
        if intent.paths == EVERYTHING or not (named := follow(folder, name, self.caller)):
            return linked
        # git also takes the last parts of a worktree's path for its name.
        return [root for root in linked if root == named or str(root).endswith(f"/{name}")]

    def _stashed(self) -> Iterator[tuple[int, bool]]:
        """The commands that follow a whole `git stash`, and whether it took untracked files."""
        stashed_in, with_untracked = None, False
        for command in self.commands:
            if command.program == "git" and command.subcommands[:1] == ("stash",):
                words = Words(command)
                is_whole = words.args in ((), ("push",)) and not words.has("--staged", "-S", "-p")
                is_sure = is_whole and command.owns_success
                stashed_in = folder_of(command, self.caller) if is_sure else None
                with_untracked = words.has("-u", "--include-untracked", "-a", "--all")
            elif stashed_in and stashed_in == folder_of(command, self.caller):
                intent = intent_of(command)
                if intent and intent.action != "remove-worktree":
                    yield id(command), with_untracked
