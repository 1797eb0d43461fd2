"""Where the work stands in each of a repository's worktrees."""

from __future__ import annotations

from pathlib import Path

from jouet.checkout import Checkout
from jouet.handoff import store
from jouet.handoff.pickup import pick_up
from jouet.handoff.record import Handoff, Pickup
from jouet.places import Worktree


def handoffs(checkout: Checkout) -> tuple[list[list[Handoff]], list[str]]:
    """Each worktree's, newest first, and what is wrong with those that can't be read."""
    stored, damaged = store.newest_first(checkout)
    by_worktree: dict[str, list[Handoff]] = {}
    for handoff in stored:
        by_worktree.setdefault(handoff.worktree, []).append(handoff)
    return list(by_worktree.values()), damaged


def pickup(checkout: Checkout, handoff: Handoff) -> Pickup | None:
    """Its drift in the worktree that it came from, or None if that one is not here.

    A synced handoff may name any folder, so git runs only in this repository's worktrees.
    """
    root = Path(handoff.worktree)
    ours, there = checkout.caller.worktree, Worktree.around(root)
    if not (ours and there and there.root == root and there.common_dir.samefile(ours.common_dir)):
        return None
    return pick_up(Checkout.of(checkout.caller.at(root)), source=handoff.id, ask_entire=False)
