"""Find the worktrees that a line's git commands reach, and what each would destroy."""

from __future__ import annotations

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import gitstate
from jouet import shell
from jouet.base.caller import Caller
from jouet.base.places import GIT_PLACES, Worktree
from jouet.shell.model import Command
from jouet.shell.working_directory import (
    folder_of,
    follow,
    git_caller,
    is_missing,
    linked_worktrees,
    suspects,
)
from jouet.snapshots import risky_commands
from jouet.snapshots.earlier_commands import FOLLOWED, Earlier
from jouet.snapshots.git_intent import EVERYTHING, Intent, Words, intent_of
from jouet.snapshots.work_at_risk import Work
from jouet.store.checkout import Checkout

MAX_DEPTH = 8
"""Of aliases within aliases, which git refuses only once they loop."""
RESET = Intent("overwrite", source="HEAD")


class Loss(NamedTuple):
    work: Work
    paths: set[str]


@dataclass(slots=True)
class Stake:
    """What the whole line means for a worktree in which it may discard work."""

    lost: set[str] = field(default_factory=set)
    reverted: set[str] = field(default_factory=set)
    is_removed: bool = False
    stashes: dict[str, set[str]] = field(default_factory=dict)
    """Each entry that may leave the stash, and the paths of its work that are then lost."""
    popped: set[str] = field(default_factory=set)
    names: dict[str, None] = field(default_factory=dict)
    must_keep: set[str] | None = None

    def precious(self, work: Work) -> set[str]:
        """Return the paths without a copy of which the line must not run."""
        return work.paths | work.hidden if self.must_keep is None else self.must_keep


class Step(NamedTuple):
    """A git command where it runs, and the command of the line that it came from."""

    origin: Command
    command: Command
    work: Work
    folder: Path
    is_exact: bool
    """False if this is only one of the places where it may run."""
    depth: int


class Survey:
    """Asks git about each worktree once, however many commands the line has."""

    def __init__(self, caller: Caller, commands: Sequence[Command], text: str = "") -> None:
        """`text` is the line as it was written."""
        self.caller = caller
        self.commands = commands
        self.has_guessed = False
        self._text = text
        self._works: dict[Worktree, Work | None] = {}
        self._earlier: dict[Work, Earlier] = {}
        self._unnoted: dict[Work, list[Step]] = defaultdict(list)
        self._stakes: dict[Work, Stake] = defaultdict(Stake)
        self._losses: dict[int, list[Loss]] = {id(command): [] for command in commands}

    def work(self, caller: Caller, superproject: Work | None = None) -> Work | None:
        if not (caller.cwd.is_dir() and (worktree := caller.worktree)):
            return None
        if worktree not in self._works:
            if _is_removed_with_a_worktree(worktree.common_dir):
                # Its own private store would go with it.
                superproject = superproject or self.work(caller.at(worktree.root.parent))
            try:
                self._works[worktree] = Work(Checkout.of(caller), superproject)
            except gitstate.NotARepository:
                self._works[worktree] = None
        return self._works[worktree]

    @cached_property
    def stakes(self) -> dict[Work, Stake]:
        self._follow(self.commands, self.caller, None, 0)
        return self._stakes

    def losses(self, command: Command) -> list[Loss]:
        """`command` is one of the line's own, or a copy that a rule's matcher has read again."""
        same = [c for c in self.commands if c is command]
        same = same or [c for c in self.commands if c.argv == command.argv]
        return [loss for original in same if self.stakes for loss in self._losses[id(original)]]

    def _follow(
        self, commands: Sequence[Command], caller: Caller, origin: Command | None, depth: int
    ) -> None:
        located = [*_located(commands, caller)] if depth < MAX_DEPTH else []
        if not origin and not any(risky_commands.may_discard(command) for _, command, _ in located):
            return
        for original, command, guess in located:
            if not (risky_commands.may_discard(command) or command.subcommands[0] in FOLLOWED):
                continue
            folder = folder_of(command, caller)
            there = folder and git_caller(command, caller, folder)
            self.has_guessed |= not there and risky_commands.may_discard(command)
            for place in [there] if there else self._suspects(caller, guess):
                # A bare repository has no work of its own, and can still remove a worktree.
                if (intent := intent_of(command)) and intent.action == "remove-worktree":
                    for linked in self._named_worktrees(place, intent, is_exact=bool(there)):
                        step = Step(origin or original, command, linked, linked.root, True, depth)
                        self._remove(step, linked, forced=bool(intent.options))
                elif work := self.work(place):
                    start = place.cwd if place.cwd.is_relative_to(work.root) else work.root
                    self._take(Step(origin or original, command, work, start, bool(there), depth))

    def _suspects(self, caller: Caller, guess: Path | None) -> list[Caller]:
        roots = [*filter(None, [guess]), *suspects(caller, self._text)]
        return [caller.at(root) for root in dict.fromkeys(roots)]

    def _take(self, step: Step) -> None:
        command, work = step.command, step.work
        if not risky_commands.is_known(command) and self._follow_alias(step):
            return
        if risky_commands.may_discard(command):
            intent = intent_of(command)
            if intent and not step.is_exact:
                # After a `cd` that we can't follow, any path may be the one meant.
                intent = intent._replace(paths=EVERYTHING)
            self._drop_stashes(step)
            self._discard(step, work, intent, step.folder)
            self._enter_submodules(step, intent)
        self._unnoted[work].append(step)

    def _before(self, work: Work) -> Earlier:
        """An earlier command is looked into only once a later one makes it matter."""
        earlier = self._earlier[work] = self._earlier.get(work) or Earlier(work)
        for step in self._unnoted.pop(work, ()):
            earlier.note(step.command, step.folder, is_exact=step.is_exact)
        return earlier

    def _discard(self, step: Step, work: Work, intent: Intent | None, folder: Path) -> None:
        stake = self._expose(step, work)
        lost = (
            work.ignored_in_the_way(risky_commands.arrivals(step.command))
            if work is step.work
            else set()
        )
        if work is step.work and (cone := risky_commands.sparse_cone(step.command)) is not None:
            lost |= work.ignored_outside(cone)
        if intent:
            lost |= self._before(work).lost_to(intent, folder)
            stake.reverted |= work.reverted_by(intent, folder)
            if intent.files and not intent.unless_revision:
                # What was popped a moment ago is in the worktree by now.
                for entry in stake.popped:
                    self._lose_stash(step, work, entry, work.stashed_in(entry, folder, intent))
        self._lose(step, work, lost)

    def _drop_stashes(self, step: Step) -> None:
        if (dropped := risky_commands.dropped_stashes(step.command)) is None:
            return
        work, stake = step.work, self._stakes[step.work]
        made_here = self._before(work).maybe_stashed
        # Once the line has changed the stash, a number may mean any entry.
        is_shifted = bool(stake.stashes or made_here)
        for entry in work.stashes if is_shifted else work.stashes[dropped]:
            stake.stashes.setdefault(entry, set())
        meant = [] if made_here and dropped != risky_commands.EVERY_ENTRY else work.stashes[dropped]
        if risky_commands.applies_stash(step.command):
            stake.popped.update(meant)
            return
        self._lose(step, work, made_here)
        for entry in meant:
            self._lose_stash(step, work, entry, work.stashed_in(entry))

    def _enter_submodules(self, step: Step, intent: Intent | None) -> None:
        """Any command may reach a submodule with changes, and some reach all of them."""
        command, work, words = step.command, step.work, Words(step.command)
        action = intent.action if intent else None
        named = work.submodules(step.folder, intent.paths if intent else EVERYTHING)
        if script := risky_commands.foreach_script(command):
            for inner in self._submodules(work, named, words.has("--recursive")):
                self._expose(step, inner)
                commands = shell.parse(script).commands
                self._follow(commands, inner.checkout.caller, step.origin, step.depth + 1)
        elif intent and action in ("remove-submodules", "delete") and intent.files:
            for inner in self._submodules(work, named, recursive=False):
                self._remove(step, inner, forced=action == "delete" or bool(intent.options))
        elif action == "reset-submodules" or (named and _recurses(work, words, intent)):
            recursive = action == "overwrite" or words.has("--recursive")
            for inner in self._submodules(work, named, recursive):
                self._discard(step, inner, RESET, inner.root)
        for inner in self._submodules(work, None, recursive=True):
            self._expose(step, inner)

    def _submodules(self, work: Work, paths: list[str] | None, recursive: bool) -> Iterator[Work]:
        """Without `paths`, those that have changes."""
        if (chosen := paths) is None:
            chosen = [c.path for c in work.status.changes if c.submodule and c.submodule != "C"]
        for path in chosen:
            inner = self.work(work.checkout.caller.at(work.root / path), work)
            if inner and inner is not work:
                yield inner
                if recursive:
                    below = None if paths is None else inner.submodules(inner.root)
                    yield from self._submodules(inner, below, recursive)

    def _named_worktrees(self, caller: Caller, intent: Intent, is_exact: bool) -> Iterator[Work]:
        name, folder = intent.paths[0], caller.cwd if is_exact else None
        try:
            roots = linked_worktrees(Checkout.of(caller).repository.common_dir)
        except gitstate.NotARepository:
            roots = []
        if intent.paths != EVERYTHING and (named := follow(folder, name, caller)):
            # git also takes the last parts of a worktree's path for its name.
            roots = [root for root in roots if root == named or str(root).endswith(f"/{name}")]
        return filter(None, (self.work(caller.at(root)) for root in roots))

    def _remove(self, step: Step, work: Work, *, forced: bool) -> None:
        for each in (work, *self._submodules(work, work.submodules(work.root), recursive=True)):
            self._expose(step, each).is_removed = True
            safe = self._before(each).committed | self._before(each).stashed
            self._lose(step, each, each.lost_to_removal(forced=forced) - safe)
            if not work.prefix and _is_removed_with_a_worktree(each.checkout.repository.common_dir):
                for entry in each.stashes:
                    self._lose_stash(step, each, entry, each.stashed_in(entry))

    def _follow_alias(self, step: Step) -> bool:
        command, work = step.command, step.work
        settings = [
            w for name, value in command.options if name == "-c" for w in (name, value or "")
        ]
        alias = work.setting(f"alias.{command.subcommands[0]}", *settings)
        if alias is None:
            return False
        is_script = alias.startswith("!")
        start = alias[1:] if is_script else shlex.join(["git", *settings]) + f" {alias}"
        commands = [
            inner._replace(
                owns_success=inner.owns_success and command.owns_success,
                wrappers=command.wrappers + inner.wrappers,
                in_loop=inner.in_loop or command.in_loop,
                directory=inner.directory if step.is_exact else None,
            )
            for inner in shell.parse(f"{start} {shlex.join(command.args)}").commands
        ]
        if is_script:
            self._expose(step, work)
        caller = work.checkout.caller.at(work.root if is_script else step.folder)
        self._follow(commands, caller, step.origin, step.depth + 1)
        return True

    def _expose(self, step: Step, work: Work) -> Stake:
        stake = self._stakes[work]
        stake.names[f"git {step.command.subcommands[0]}"] = None
        return stake

    def _lose(self, step: Step, work: Work, paths: set[str]) -> None:
        if paths:
            self._stakes[work].lost |= paths
            self._losses[id(step.origin)].append(Loss(work, paths))

    def _lose_stash(self, step: Step, work: Work, entry: str, paths: set[str]) -> None:
        if paths:
            self._stakes[work].stashes.setdefault(entry, set()).update(paths)
            self._losses[id(step.origin)].append(Loss(work, paths))


def _is_removed_with_a_worktree(git_dir: Path) -> bool:
    """A linked worktree's submodules keep their git dirs inside that worktree's own."""
    return any(up.name == "modules" and up.parts[-3] == "worktrees" for up in git_dir.parents[:-3])


def _recurses(work: Work, words: Words, intent: Intent | None) -> bool:
    """Whether a command that overwrites working files does so in submodules too."""
    if not (intent and intent.action == "overwrite" and intent.files) or intent.unless_revision:
        return False
    if words.has("--recurse-submodules", "--no-recurse-submodules"):
        return words.has("--recurse-submodules")
    return bool(work.is_set("submodule.recurse"))


def _located(
    commands: Sequence[Command], caller: Caller
) -> Iterator[tuple[Command, Command, Path | None]]:
    """Each git command that will run: as written, as it runs, and where the `cd`s seem to lead."""
    reached: str | None = "."
    guess: Path | None = caller.cwd
    exported: dict[str, str] = {}
    may_go_on = False
    for original in commands:
        # A folder that the line makes lies in the worktree that its `cd` starts from.
        may_go_on |= original.program == "mkdir"
        if original.program in ("cd", "pushd"):
            may_go_on |= not original.owns_success
            guess = follow(guess, original.args[0] if original.args else "~", caller)
        elif original.program == "export":
            pairs = (word.partition("=") for word in original.args)
            exported |= {name: value for name, _, value in pairs if name in GIT_PLACES}
        is_there = not is_missing(original, caller)
        reached = original.directory if is_there else reached
        is_git = original.program == "git" and not original.elsewhere
        if is_git and (command := risky_commands.with_subcommand(original)):
            command = command._replace(assignments={**exported, **command.assignments})
            if is_there:
                yield original, command, guess
            elif may_go_on:
                # It may run elsewhere after all, so we can't rely on it to keep anything.
                yield original, command._replace(directory=reached, owns_success=False), guess
