"""Take a turn's two checkpoints, and store what changed between them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from gitstate import Damaged
from gitstate.snapshots.changesets import Changeset
from gitstate.snapshots.checkpoints import Checkpoint
from gitstate.snapshots.worktree import Worktree
from jouet.base import locks
from jouet.base.caller import Caller
from jouet.base.errors import TimedOut
from jouet.base.own_processes import OutOfTime, time_limit
from jouet.base.redact import redact
from jouet.base.settings import UNDO_TIMEOUT_MS
from jouet.base.text import shorten
from jouet.snapshots.store import max_bytes
from jouet.snapshots.turns import calls, head_moves
from jouet.snapshots.turns.open_turns import TOO_LARGE, Facts, OpenTurn, files_in
from jouet.snapshots.turns.record import File, Turn, Turns, files_of
from jouet.store.checkout import Checkout

MAX_REASON = 200
TIDY_SECONDS = 3600
TIDY_AFTER_BYTES = 1 << 20
PATIENCE_SECONDS = 10


@contextmanager
def in_time(caller: Caller) -> Iterator[None]:
    """Raise `TimedOut` once a checkpoint has used up its budget."""
    budget = caller.settings[UNDO_TIMEOUT_MS]
    try:
        with time_limit(budget / 1000):
            yield
    except OutOfTime:
        raise TimedOut(f"it took more than {UNDO_TIMEOUT_MS.key}, {budget} ms") from None


def begin(caller: Caller, turn: OpenTurn, facts: Facts) -> Facts:
    """Take the first checkpoint. If that fails or is killed, the turn is left as a gap."""
    turn.write(facts._replace(gap="the hook was stopped while it took the checkpoint"))
    try:
        with in_time(caller):
            checkout = Checkout.of(caller)
            repository = checkout.repository
            worktree = Worktree(repository, ignored=True)
            Checkpoint.take(worktree, checkout.now(), max_bytes(checkout)).write(turn.folder)
            turn.write_ignored(path.removesuffix("/") for path in worktree.status.ignored)
            facts = facts._replace(
                operation=head_moves.operation(repository),
                reflog_top=head_moves.reflog_top(repository),
            )
    except Exception as error:
        turn.write(facts._replace(gap=shorten(redact(str(error)), MAX_REASON) or "it failed"))
        raise
    turn.write(facts)
    return facts


def end(caller: Caller, turn: OpenTurn, *, reported: bool = False) -> None:
    """Store what the turn changed, if anything. After a failure it can be ended again."""
    with turn.locked(PATIENCE_SECONDS) as is_there:
        if is_there and (facts := turn.facts()):
            if reported and not facts.until:
                turn.write(facts := facts._replace(until=calls.file_time(caller)))
            # Under another name, it takes no more of the session's calls.
            turn = OpenTurn(turn.folder.rename(turn.folder.with_name(facts.id)))
            _store(caller, turn, facts)
        if is_there:
            shutil.rmtree(turn.folder, ignore_errors=True)


def _store(caller: Caller, turn: OpenTurn, facts: Facts) -> None:
    common_dir = turn.folder.parents[2]
    there = caller.at(Path(facts.root))
    if not (there.worktree and there.worktree.common_dir == common_dir):
        is_here = caller.worktree and caller.worktree.common_dir == common_dir
        there = caller if is_here else caller.at(common_dir)
    checkout = Checkout.of(there)
    turns = Turns(checkout)
    # A hook may have been killed just after it stored the turn.
    if not turns.changesets.has(facts.id) and (found := so_far(checkout, turn, facts)):
        is_large = turns.put(*found).size > TIDY_AFTER_BYTES
        if is_large or locks.take_turn(caller, common_dir / "jouet/turns.turn", TIDY_SECONDS):
            turns.drop_oldest()


def so_far(
    checkout: Checkout, turn: OpenTurn, facts: Facts
) -> tuple[Turn, Changeset | None] | None:
    """Compare the worktree with the turn's checkpoint. None means that nothing has changed."""
    started = datetime.fromtimestamp(facts.started, UTC)
    record = Turn(
        *(facts.id, facts.session, facts.agent, facts.request, started, checkout.now()),
        *(facts.root, facts.git_dir),
        unfinished=not facts.until,
    )
    if git_dir_of(checkout) != facts.git_dir or checkout.repository.worktree != Path(facts.root):
        there = checkout.caller.at(Path(facts.root))
        if not (there.worktree and there.worktree.root == Path(facts.root)):
            return replace(record, gap="its worktree was moved or removed during the turn"), None
        checkout = Checkout.of(there)
    if facts.gap:
        return replace(record, gap=facts.gap), None
    try:
        first = Checkpoint.read(turn.folder, checkout.repository)
    except (Damaged, FileNotFoundError) as error:
        return replace(record, gap=f"its checkpoint is damaged: {error}"), None
    record, changeset = _compared(checkout, turn, facts, first, record)
    moved = (record.head_before, record.branch_before) != (record.head_after, record.branch_after)
    has_changed = record.files or record.unexplained or record.not_saved or moved
    return (record, changeset) if has_changed else None


def git_dir_of(checkout: Checkout) -> str:
    return os.path.relpath(checkout.repository.git_dir, checkout.repository.common_dir)


def _compared(
    checkout: Checkout, turn: OpenTurn, facts: Facts, first: Checkpoint, record: Turn
) -> tuple[Turn, Changeset]:
    repository, root = checkout.repository, checkout.root
    worktree, ignored = Worktree(repository, ignored=True), turn.ignored()
    status = worktree.status
    witness = calls.Witness(checkout.caller, facts.session, root, facts.since, facts.until)
    moves = head_moves.since(repository, facts.reflog_top, first.manifest.head, status.head)
    copies = {path: (mode, data) if mode else None for path, mode, data in turn.copies()}
    too_large = {path for path, copy in copies.items() if copy and copy[0] == TOO_LARGE}
    newly_ignored = {path.removesuffix("/") for path in status.ignored} - ignored
    created = (files_in(facts.root, path) or () for path in newly_ignored)
    changeset = first.compare(
        *(worktree, record.ended, max_bytes(checkout)),
        also=moves.committed.union(*(filter(witness.named, files) for files in created)),
        copies={path: copy for path, copy in copies.items() if path not in too_large},
        ignored=ignored,
    )
    files: list[File] = []
    unexplained: list[File] = []
    for file in files_of(changeset):
        is_ours = witness.ran_git if file.change == "staged" else witness.explains(file.path)
        (files if is_ours and file.path not in moves.brought else unexplained).append(file)

    def was_touched(path: str) -> bool:
        found = worktree.look(path)
        is_dirty = path in worktree.changes or f"{path}/" in status.untracked
        if found and not worktree.mode(path) and is_dirty and path not in first.manifest.left_out:
            return True  # A submodule or a nested repository that was clean.
        return found.st_ctime_ns >= facts.since if found else not worktree.is_sparse(path)

    unknown = {*changeset.after.left_out, *too_large} - {i.path for i in changeset.after.items}
    return replace(
        record,
        files=tuple(files),
        unexplained=tuple(unexplained),
        not_saved=tuple(sorted(filter(was_touched, unknown))),
        head_before=first.manifest.head,
        head_after=status.head,
        branch_before=first.manifest.branch,
        branch_after=status.branch,
        moved_by=moves.through,
        operation=facts.operation or head_moves.operation(repository),
    ), changeset
