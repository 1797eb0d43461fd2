"""Merge the config folder with the remote's copy, file by file, without the network.

Nothing here touches the network.
"""

from __future__ import annotations

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple

import pygit2
from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.locks import Busy
from jouet.base.text import printable
from jouet.store.config_repo import ConfigRepo, apply_merge, tracked
from jouet.store.config_repo.apply_merge import Move, Plan, obstacle
from jouet.store.config_repo.sync_state import Hold, Standing
from jouet.store.config_repo.writer import Entry, Writer, content, descends, ids, oddity, read
from jouet.sync import config_files

# Deciding, file by file, what a sync does. This writes git objects and nothing else.

LOSS_FROM = 3  # When this many synced files are all gone at once, the folder was lost.


class Planner:
    def __init__(self, writer: Writer, tip: str | None, holds: Mapping[str, Hold]) -> None:
        self.git = git = writer.git
        self.folder = writer.folder
        self.earlier = holds
        self.result = Plan(writer.head, tip)
        # A remote that was rewound forks earlier, and one that was replaced not at all, so what
        # either lacks reads as added here and never as removed there.
        fork = git.merge_base(writer.head, tip) if writer.head and tip else None
        self.fork = ids(git, str(fork) if fork else None)
        self.ours = ids(git, writer.head)
        self.theirs, strays = read(git, tip)
        self.their_folders = {folder for path in self.theirs for folder in _above(path)}
        self.refusals = dict.fromkeys(strays, "its path leaves the config folder")
        all_gone = len(self.fork) >= LOSS_FROM and self.fork.keys().isdisjoint(self.ours)
        self.lost = all_gone or not os.path.lexists(self.folder)

    def plan(self) -> Plan:
        for path in sorted({*self.ours, *self.theirs, *self.earlier}):
            if path.isprintable():
                self._decide(path)
            else:
                self.refusals[path] = "its name is not printable text"
        self._keep_needed_scripts()
        for path in self.result.incoming:
            if why := obstacle(self.folder / path, self.ours.get(path)):
                self.result.hold(path, why)
        self._refuse_collisions()
        if len({*self._outcome(), *self.their_folders}) > tracked.MAX_FILES:
            raise Precondition(f"a sync would leave more than {tracked.MAX_FILES} rule files here")
        if self.result.outgoing and self.result.ours:
            self.result.start_over = not all(map(self._may_be_sent, self._unsent(self.result.ours)))
        return self.result

    def _decide(self, path: str) -> None:
        entry = self.theirs.get(path)
        base, ours, theirs = self.fork.get(path), self.ours.get(path), entry.id if entry else None
        if self.lost:
            base = None  # Losing the whole folder is no wish to empty every other machine's.
        elif earlier := self.earlier.get(path):
            if base == earlier.theirs:
                base = earlier.base
            elif base == theirs and earlier.kind != "refused":
                base, theirs = earlier.base, earlier.theirs
                self.result.restored[path] = theirs
        move = Move(base, ours, theirs, ours)
        if why := self._misplaced(path) or (entry and oddity(self.git, entry)):
            self._hold(path, move, why, refused=True)
        elif theirs == ours:
            return
        elif theirs == base:
            self.result.moves[path] = move
        elif why := self._unfit(path, theirs):
            self._hold(path, move, why, refused=True)
        elif ours != base:
            self._merge(path, move)
        elif why := config_files.would_break(path, self._read(ours), self._read(theirs)):
            self._hold(path, move, f"the remote's version doesn't load: {why}", refused=True)
        else:
            self.result.moves[path] = move._replace(merged=theirs)

    def _merge(self, path: str, move: Move) -> None:
        if not (move.ours and move.theirs):
            gone, kept = ("there", "here") if move.ours else ("here", "there")
            self._hold(path, move, f"removed {gone} and edited {kept}")
        elif merged := config_files.merge(self.git, path, move.base, move.ours, move.theirs):
            self.result.moves[path] = move._replace(merged=merged)
        else:
            self._hold(path, move, "edited both here and there")

    def _hold(self, path: str, move: Move, why: str, *, refused: bool = False) -> None:
        earlier = self.earlier.get(path)
        ours = earlier.ours if earlier and earlier.kind == "conflict" else move.ours
        self.result.moves.pop(path, None)
        self.result.holds[path] = Hold(
            "refused" if refused else "conflict", why, move.base, ours, move.theirs
        )

    def _misplaced(self, path: str) -> str | None:
        if path in ("rules", "routines") or path.startswith("config.toml/"):
            entry = self.theirs.get(path)
            return (entry and oddity(self.git, entry)) or "a file and a folder share a name"
        if path not in self.ours:
            return None
        for folder in _above(path):
            if folder in self.theirs:
                return f"{folder} is not a folder on the remote"
        return "it is a folder on the remote" if path in self.their_folders else None

    def _keep_needed_scripts(self) -> None:
        """A rule that stays in force here must not lose its script to a removal there."""
        for path in [*self.result.holds, *self.result.outgoing]:
            kept = (
                self.result.moves[path].merged if path in self.result.moves else self.ours.get(path)
            )
            for script in config_files.scripts(path, self._read(kept)):
                if (move := self.result.moves.get(script)) and move.ours and not move.merged:
                    self._hold(script, move, f"removed there, and {path} needs it here")

    def _refuse_collisions(self) -> None:
        """Names that are one name on macOS are refused everywhere, so that machines agree."""
        spellings = defaultdict(set)
        for path in self._outcome():
            for name in (path, *_above(path)):
                spellings[_folded(name)].add(name)
        for path in (path for path in self.result.incoming if path not in self.ours):
            for name in (path, *_above(path)):
                if others := spellings[_folded(name)] - {name}:
                    why = f"only upper or lower case tells its name from {min(others)}"
                    self._hold(path, self.result.moves[path], why, refused=True)
                    break

    def _outcome(self) -> list[str]:
        merged = {path: move.merged for path, move in self.result.moves.items()}
        return [path for path, blob in {**self.ours, **merged}.items() if blob]

    def _unsent(self, head: str) -> Iterator[pygit2.Commit]:
        walker = self.git.walk(head)
        if self.result.theirs:
            walker.hide(self.result.theirs)
        return walker

    def _may_be_sent(self, commit: pygit2.Commit) -> bool:
        """A push sends history too, which may hold a secret, or an earlier remote's own files."""
        diffs = [parent.tree.diff_to_tree(commit.tree) for parent in commit.parents]
        changes = (
            {
                (new.raw_path.decode(errors="replace"), Entry(str(new.id), new.mode))
                for delta in diff.deltas
                if (new := delta.new_file).mode
            }
            for diff in diffs or [commit.tree.diff_to_tree(swap=True)]
        )
        return all(
            tracked.covers(path) and not (oddity(self.git, new) or self._unfit(path, new.id))
            for path, new in set.intersection(*changes)
        )

    def _unfit(self, path: str, blob: str | None) -> str | None:
        try:
            tracked.admit(path, self._read(blob) or b"")
        except tracked.Unfit as reason:
            return str(reason)
        return None

    def _read(self, blob: str | None) -> bytes | None:
        return content(self.git, blob)


def _above(path: str) -> list[str]:
    return [str(folder) for folder in PurePosixPath(path).parents[:-1]]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Round(NamedTuple):
    pulled: list[str]
    pushed: tuple[str, ...]
    to_push: str | None
    standing: Standing
    """How things stand once `to_push` is on the remote."""
    head: str | None
    """Our commit, unless a hand edit has already come after the merge."""
    removed: set[str]


def merge(
    config: ConfigRepo, tip: str | None, listed_after: Standing | None, *, dry_run: bool
) -> Round | None:
    """Merge the remote's `tip` into the folder. None means that the remote must be asked again."""
    with config.writing() as writer:
        standing = Standing.read(config.git_dir)
        if tip and tip not in writer.git:
            return None
        # A listing from before another sync on this machine looks just like a rewound remote.
        fresh = listed_after is not None and listed_after.seen == standing.seen
        if not fresh and not descends(writer.git, tip, standing.seen):
            return None
        planner = Planner(writer, tip, standing.holds)
        plan, to_push = planner.plan(), None
        if not dry_run:
            plan, to_push = apply_merge.carry_out(writer, plan)
        held = {path: hold.why for path, hold in plan.holds.items() if hold.kind != "conflict"}
        refusals = sorted((planner.refusals | held).items())
        refused = tuple(printable(f"{path} is not synced: {why}") for path, why in refusals)
        withheld = tuple(map(printable, writer.recorded.left_out))
        after = Standing(to_push or tip, plan.holds, None, refused, withheld)
        head = None if writer.recorded.commit else writer.head
        moved = (*plan.incoming, *plan.outgoing)
        removed = {path for path in moved if path in plan.moves and not plan.moves[path].merged}
        return Round(plan.incoming, tuple(sorted(plan.outgoing)), to_push, after, head, removed)


def settle(config: ConfigRepo, done: Round) -> None:
    """Note that nothing is left to move, which lets the next sync stop at the remote's listing."""
    with suppress(Busy), config.writing(patience=0) as writer:
        holds = done.standing.holds
        if writer.head == done.head and Standing.read(config.git_dir).holds == holds:
            # What blocks a file, such as a folder's permissions, can pass without a trace.
            blocked = any(hold.kind == "blocked" for hold in holds.values())
            withheld = tuple(map(printable, writer.recorded.left_out))
            mark = None if blocked else config.mark()
            replace(done.standing, mark=mark, withheld=withheld).write(config.git_dir)


def warnings(caller: Caller, pulled: Collection[str]) -> tuple[str, ...]:
    """What is wrong with the files that arrived, now that they are in place."""
    if not pulled:
        return ()
    from jouet.rules import library

    # A new caller reads the settings afresh, and outside any repository.
    caller = caller.at(caller.places.config)
    arrived = {str(caller.places.config / path) for path in pulled}
    found = library.load(caller, write_cache=False)
    arrived |= {rule.path for rule in found.rules if f"rules/{rule.script_file}" in pulled}
    lines = [str(problem) for problem in found.problems if problem.path in arrived]
    lines += (line for line in caller.settings.ignored if line.partition(": ")[0] in arrived)
    return tuple(map(printable, lines))
