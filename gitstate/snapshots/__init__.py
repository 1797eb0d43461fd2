"""Uncommitted work, saved in a ref and restored into any worktree.

`store` is the interface, `manifest` the format and `storage` the place. `capture` reads the work of
a `worktree`, and `stash` that of a stash entry. `plan` decides what a restore will do, with
`merging`, and `apply` does it, under `guard`.
"""

from gitstate.snapshots.capture import Oversized
from gitstate.snapshots.plan import RestoreConflict, Restored
from gitstate.snapshots.store import Listing, Snapshot, Snapshots

__all__ = ["Listing", "Oversized", "RestoreConflict", "Restored", "Snapshot", "Snapshots"]
