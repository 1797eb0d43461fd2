"""Read a repository's past turns, and the files that each one changed.

The oldest turns are dropped for size, so a reader that needs one for good keeps what it needs.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from gitstate.snapshots.manifest import SYMLINK
from jouet.snapshots.turns.record import Turn as Turn
from jouet.snapshots.turns.record import Turns
from jouet.store.checkout import Checkout


class Edit(NamedTuple):
    path: str
    """From the top of the worktree."""
    before: bytes | None
    after: bytes | None
    """The file's exact bytes, which are not redacted. None where there was no file."""


def agent_turns(checkout: Checkout) -> list[Turn]:
    """Return the ended turns of every worktree, oldest first, without undos and gaps."""
    return [turn for turn in Turns(checkout).all() if not (turn.undoes or turn.gap)]


def edits(checkout: Checkout, turn: Turn) -> Iterator[Edit]:
    """Yield each file whose content the turn's own calls changed. Symlinks are left out."""
    try:
        changeset = Turns(checkout).changesets.get(turn.id)
    except KeyError:  # It has just been dropped.
        return
    explained = {file.path for file in turn.files}
    for old, new in changeset.pairs():
        is_link = any(side.file and side.file.mode == SYMLINK for side in (old, new))
        if old.path in explained and not is_link:
            edit = Edit(old.path, changeset.content(old), changeset.content(new))
            if edit.before != edit.after:
                yield edit


def undone_paths(turns: Sequence[Turn]) -> dict[str, set[str]]:
    """Return the paths that now stand undone, by the id of their turn. `turns` is oldest first."""
    undone: dict[str, set[str]] = {turn.id: set() for turn in turns}
    for turn in reversed(turns):
        if turn.undoes in undone and not turn.unfinished:
            undone[turn.undoes] |= {file.path for file in turn.files} - undone[turn.id]
    return undone
