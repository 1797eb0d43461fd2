"""Track which saved work a worktree has had, so that work can go back and forth between machines.

A worktree's lineage lists the snapshots that it saved or restored, and those that they were built
on. Each handoff passes it on. Where two lineages meet is the base from which a restore merges.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from jouet.base import files
from jouet.base.errors import Failed
from jouet.handoff.record import Facts, Handoff, SavedChanges
from jouet.snapshots.store import OF_A_HANDOFF
from jouet.store.checkout import Checkout

FILE = "jouet/lineage.json"  # In the worktree's own git dir.
MOST_KEPT = 50


def read(checkout: Checkout) -> list[str]:
    """Return the snapshots, newest first. Without them, a restore merges from the commit."""
    with suppress(Failed):
        return files.read_state(_file(checkout), list[str], "remove it") or []
    return []


def extend(checkout: Checkout, snapshot: str, builds_on: Sequence[str] = ()) -> tuple[str, ...]:
    """Note that the worktree has this snapshot's work. Return the snapshots that came before."""
    stored, old = checkout.snapshots().ids(), read(checkout)
    earlier = dict.fromkeys(id for id in (*builds_on, *old) if id in stored and id != snapshot)
    new = [snapshot, *earlier][:MOST_KEPT]
    if new != old:
        files.replace(_file(checkout), msgspec.json.encode(new))
    return tuple(new[1:])


def common_base(checkout: Checkout, saved: SavedChanges) -> str | None:
    """Return the newest snapshot that both the saved work and this worktree were built on."""
    had = set(read(checkout)).intersection(checkout.snapshots().ids())
    return next((id for id in saved.builds_on if id in had), None)


def is_from(handoff: Handoff, here: Facts) -> bool:
    return handoff.worktree == here.worktree and not handoff.from_elsewhere


def has_had(checkout: Checkout, handoff: Handoff, here: Facts) -> bool:
    """Tell whether the handoff's saved work was done in this worktree, or restored into it."""
    saved = handoff.changes
    return saved is not None and (is_from(handoff, here) or saved.snapshot in read(checkout))


def not_restored(checkout: Checkout, stored: Sequence[Handoff], here: Facts) -> Handoff | None:
    """Find work on this branch that was saved elsewhere since the last deliberate handoff here.

    `stored` is newest first. Only each worktree's latest handoff says what its work is now.
    """
    latest: dict[tuple[str | None, str], Handoff] = {}
    for handoff in (one for one in stored if one.same_work(here)):
        if not is_from(handoff, here):
            latest.setdefault((handoff.machine, handoff.worktree), handoff)
        elif not handoff.automatic:
            break
    saved = [(handoff, handoff.changes) for handoff in latest.values() if handoff.changes]
    if not saved:
        return None
    old = set(read(checkout)).union(*(changes.builds_on for _, changes in saved))
    new = set(checkout.snapshots().ids()) - old
    waiting = (handoff for handoff, changes in saved if changes.snapshot in new)
    return next((one for one in waiting if not _came_by_git(checkout, one)), None)


def _came_by_git(checkout: Checkout, handoff: Handoff) -> bool:
    """Tell whether HEAD has the handoff's commits, and later ones to each of its changed files."""
    repository = checkout.repository.offline()
    head = handoff.head and repository.resolve(f"{handoff.head.commit}^{{commit}}")
    if not (head and repository.is_ancestor(head, "HEAD")):
        return False
    names = repository.git("diff-tree", "-r", "-z", "--name-only", head, "HEAD")
    paths = {*(change.path for change in handoff.uncommitted), *handoff.untracked}
    return paths <= set(names.decode(errors="replace").split("\0"))


def set_aside_mark(checkout: Checkout) -> Path:
    """While a restore has taken earlier work back, this file names the snapshot that holds it."""
    return checkout.repository.git_dir / "jouet/set-aside"


def left_set_aside(checkout: Checkout) -> str | None:
    """Return the snapshot with the work that a killed restore had taken back."""
    id = (files.read_bytes(set_aside_mark(checkout)) or b"").decode(errors="replace")
    return id if id and id in checkout.snapshots().ids() else None


def note_restored_by_id(checkout: Checkout, snapshot: str) -> None:
    if snapshot == left_set_aside(checkout):
        set_aside_mark(checkout).unlink()
    if checkout.snapshots().get(snapshot).label.startswith(OF_A_HANDOFF):
        extend(checkout, snapshot)


def _file(checkout: Checkout) -> Path:
    return checkout.repository.git_dir / FILE
