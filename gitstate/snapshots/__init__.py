"""Uncommitted work, saved in a ref and restored into any worktree.

`store` is the interface and `manifest` the format. `capture` saves. `plan` decides what a restore
will do, with `merging`, and `apply` does it. `worktree` reads a checkout for both directions.
"""

from gitstate.snapshots.capture import Oversized
from gitstate.snapshots.plan import RestoreConflict, Restored
from gitstate.snapshots.store import Listing, Snapshot, Snapshots

__all__ = ["Listing", "Oversized", "RestoreConflict", "Restored", "Snapshot", "Snapshots"]
