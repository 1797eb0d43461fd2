"""This package saves uncommitted work in a ref, and restores it into any worktree.

`store` is the interface, `manifest` the format and `storage` the place. `capture` reads the work.
`plan` decides what a restore will do, and `apply` does it while holding the `restore_lock`.

A checkpoint is the same capture, taken to be compared with a later one. `checkpoints` finds what
changed between two, `changesets` stores that, and `reversal` plans how to take it back.
"""

from gitstate.snapshots.capture import Oversized
from gitstate.snapshots.plan import RestoreConflict, Restored
from gitstate.snapshots.store import Listing, Snapshot, Snapshots

__all__ = ["Listing", "Oversized", "RestoreConflict", "Restored", "Snapshot", "Snapshots"]
