"""Write a merge with the remote into the config folder, so that a kill loses nothing.

The whole plan is journalled before the first file changes. The next writer finishes a journal
before it looks for hand edits, so it never takes half of a sync for one.
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

import msgspec
import pygit2

from jouet.base import files
from jouet.store.config_repo import tracked
from jouet.store.config_repo.sync_state import Hold, Standing
from jouet.store.config_repo.writer import SYNCED, Writer, content, descends, edit

WRITTEN = f"{tracked.JOURNAL}-written"
STARTED_OVER = "Start the shared history from the files as they are"


class Move(NamedTuple):
    """One file's versions as blob ids, and the one that both sides are to end with."""

    base: str | None
    ours: str | None
    theirs: str | None
    merged: str | None


class Plan(msgspec.Struct):
    ours: str | None
    theirs: str | None
    moves: dict[str, Move] = {}
    holds: dict[str, Hold] = {}
    restored: dict[str, str | None] = {}
    """Held files that a rewound remote has lost, and gets back as it had them."""
    start_over: bool = False
    """Our history holds something that must not be sent, so only its outcome is."""

    @property
    def incoming(self) -> list[str]:
        return sorted(path for path, move in self.moves.items() if move.merged != move.ours)

    @property
    def outgoing(self) -> dict[str, str | None]:
        moves = self.moves.items()
        return self.restored | {path: m.merged for path, m in moves if m.merged != m.theirs}

    def hold(self, path: str, why: str) -> None:
        base, ours, theirs, _ = self.moves.pop(path)
        self.holds[path] = Hold("blocked", why, base, ours, theirs)


class Outcome(NamedTuple):
    plan: Plan
    """As it was carried out: a file that could not be written has become a hold."""
    to_push: str | None


def carry_out(writer: Writer, plan: Plan) -> Outcome:
    (writer.git_dir / WRITTEN).unlink(missing_ok=True)
    files.replace(writer.git_dir / tracked.JOURNAL, msgspec.json.encode(plan))
    outcome = finish(writer)
    writer.catch_up()
    return outcome


def finish(writer: Writer) -> Outcome:
    """Safe to run again from any point."""
    journal = writer.git_dir / tracked.JOURNAL
    plan = msgspec.json.decode(journal.read_bytes(), type=Plan)
    _write_files(writer, plan)
    to_push = _commit(writer, plan)
    Standing(plan.theirs, plan.holds).write(writer.git_dir)
    journal.unlink()
    return Outcome(plan, to_push)


def obstacle(file: Path, *expected: str | None) -> str | None:
    """Why a file must be left alone: it holds something that the history doesn't."""
    if any(os.path.islink(each) and not os.path.exists(each) for each in (file, *file.parents)):
        return "it is behind a symlink that leads nowhere"
    try:
        found = str(pygit2.hash(tracked.read(file))) if os.path.lexists(file) else None
    except tracked.Unfit as reason:
        return str(reason)
    return None if found in expected else "it has an edit here that is not committed"


def put(file: Path, content: bytes | None) -> None:
    """Removing a symlinked file removes the link, and leaves what it led to."""
    if content is None:
        file.unlink(missing_ok=True)
    else:
        files.replace(file, content)


def _write_files(writer: Writer, plan: Plan) -> None:
    def order(path: str) -> tuple[bool, bool]:
        # Removals free their names first, and a script is there before the rule that needs it.
        return plan.moves[path].merged is not None, path.endswith(".toml")

    with (writer.git_dir / WRITTEN).open("a+b", buffering=0) as log:
        log.seek(0)
        written = set(log.read().splitlines())
        for path in sorted(plan.incoming, key=order):
            if path.encode() in written:
                continue  # Whatever it holds now is an edit of the new version.
            move, file = plan.moves[path], writer.folder / path
            try:
                if why := obstacle(file, move.ours, move.merged):
                    plan.hold(path, why)
                    continue
                put(file, content(writer.git, move.merged))
            except OSError as error:
                plan.hold(path, f"it can't be written ({error.strerror})")
            else:
                log.write(f"{path}\n".encode())


def _commit(writer: Writer, plan: Plan) -> str | None:
    """Move our branch to the folder's new state, and return what the remote is to get."""
    git, ours, shared = writer.git, plan.ours, plan.theirs

    def join(tree: pygit2.Oid, *sides: str | None, message: str = SYNCED) -> str:
        parents = list(dict.fromkeys(filter(None, sides)))
        for side in parents:
            is_newest = all(descends(git, side, other) for other in parents)
            if is_newest and git[side].peel(pygit2.Tree).id == tree:
                return side
        return str(writer.commit(tree, parents, writer.login, message))

    here = edit(git, ours, {path: plan.moves[path].merged for path in plan.incoming})
    if plan.outgoing:
        there = edit(git, shared, plan.outgoing)
        if plan.start_over and ours:
            writer.point(f"refs/earlier/{ours}", ours)
            ours, shared = None, join(there, shared, message=STARTED_OVER)
        else:
            shared = join(there, shared, ours)
    if ours or shared:
        writer.point(tracked.BRANCH, join(here, ours, shared))
    return shared if plan.outgoing else None
