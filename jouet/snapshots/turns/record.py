"""Define what is kept about a turn, and the store of a repository's turns."""

from __future__ import annotations

import json
from collections import Counter
from contextlib import suppress
from datetime import datetime
from difflib import SequenceMatcher

import msgspec

from gitstate.snapshots.changesets import Changeset, Changesets
from jouet.base.settings import UNDO_MAX_MB
from jouet.store.checkout import NAMESPACE, Checkout

MOST_COMPARED_LINES = 2000  # Past this, a line that only moved is not counted.
OVERHEAD_BYTES = 5000  # A turn's ref and manifests.


class File(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    change: str
    """`added`, `deleted`, `modified`, or `staged` if only the index changed."""
    added: int = 0
    removed: int = 0


class Turn(msgspec.Struct, frozen=True, omit_defaults=True):
    """What an agent did in one worktree for one request, or what one undo did."""

    id: str
    session: str
    agent: str
    request: str
    """Redacted, and empty if the agent didn't report it."""
    started: datetime
    ended: datetime
    worktree: str
    git_dir: str
    """The worktree's own, relative to the common one."""
    files: tuple[File, ...] = ()
    """The changes that the session's calls explain."""
    unexplained: tuple[File, ...] = ()
    not_saved: tuple[str, ...] = ()
    """Paths that changed and that no checkpoint holds, such as submodules and large files."""
    head_before: str | None = None
    head_after: str | None = None
    branch_before: str | None = None
    branch_after: str | None = None
    moved_by: str | None = None
    """The git command that brought in other commits, such as `pull`, or `?`."""
    operation: str | None = None
    """The merge or the like that was in progress at either checkpoint."""
    gap: str | None = None
    """Why the turn has no checkpoint, if it has none."""
    unfinished: bool = False
    """It was interrupted, or is still running."""
    undoes: str | None = None
    """For an undo, the id of what it took back."""
    size: int = 0


class Turns:
    def __init__(self, checkout: Checkout) -> None:
        self._checkout = checkout
        self.changesets = Changesets(checkout.repository, f"{NAMESPACE}/turns")

    def put(self, turn: Turn, changeset: Changeset | None) -> Turn:
        size = sum(len(changeset.blob(id)) for id in changeset.blob_ids()) if changeset else 0
        turn = msgspec.structs.replace(turn, size=size + OVERHEAD_BYTES)
        # msgspec's own JSON refuses a path that is not UTF-8.
        self.changesets.put(turn.id, json.dumps(msgspec.to_builtins(turn)).encode(), changeset)
        return turn

    def all(self) -> list[Turn]:
        """Return those that can be read, oldest first."""
        found = []
        for summary in self.changesets.summaries():
            with suppress(ValueError, msgspec.ValidationError):
                found.append(msgspec.convert(json.loads(summary), Turn))
        return sorted(found, key=lambda turn: turn.started)

    def drop_oldest(self) -> None:
        """Keep the newest turn, and as many more as fit in the user's limit."""
        room, dropped = self._checkout.caller.settings[UNDO_MAX_MB] << 20, []
        for number, turn in enumerate(reversed(self.all())):
            room -= turn.size
            if room < 0 and number:
                dropped.append(turn.id)
        self.changesets.delete(*dropped)


def files_of(changeset: Changeset) -> list[File]:
    files = []
    for old, new in changeset.pairs():
        if (old.file, old.permissions) == (new.file, new.permissions) or not (old.file or new.file):
            files.append(File(old.path, "staged"))
            continue
        change = "modified" if old.file and new.file else "added" if new.file else "deleted"
        before, after = (changeset.content(side) or b"" for side in (old, new))
        files.append(File(old.path, change, *_count_lines(before, after)))
    return files


def _count_lines(before: bytes, after: bytes) -> tuple[int, int]:
    if b"\0" in before or b"\0" in after:
        return 0, 0
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    if max(len(old), len(new)) > MOST_COMPARED_LINES:
        same = (Counter(old) & Counter(new)).total()
    else:
        same = sum(block.size for block in SequenceMatcher(None, old, new).get_matching_blocks())
    return len(new) - same, len(old) - same
