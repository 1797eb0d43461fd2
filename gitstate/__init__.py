"""This library keeps JSON records and uncommitted work in git refs, and syncs them.

`docs/gitstate.md` is the manual, and `__all__` is the whole API. This package imports nothing
of jouet, and never touches a terminal. Names load on first use, so a program that only finds a
repository doesn't pay for dulwich.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from gitstate.errors import (
    Damaged,
    GitFailed,
    GitStateError,
    Locked,
    NewerFormat,
    NotARepository,
    ReadOnly,
    TooLarge,
    Unreachable,
)

if TYPE_CHECKING:
    from gitstate.collection import Collection, Revision
    from gitstate.merge import Conflict, KeptBoth
    from gitstate.private_store import Event, PrivateStore
    from gitstate.records import Records
    from gitstate.recovery import recover
    from gitstate.remote import Remote
    from gitstate.repository import Repository
    from gitstate.snapshots import Listing, RestoreConflict, Restored, Snapshot, Snapshots
    from gitstate.status import Change, Status, read_status
    from gitstate.transport.forget_remotes import forget_remotes
    from gitstate.transport.report import Moved, SyncReport
    from gitstate.transport.run import collections, publish_compaction, sync

__all__ = [
    "Change",
    "Collection",
    "Conflict",
    "Damaged",
    "Event",
    "GitFailed",
    "GitStateError",
    "KeptBoth",
    "Listing",
    "Locked",
    "Moved",
    "NewerFormat",
    "NotARepository",
    "PrivateStore",
    "ReadOnly",
    "Records",
    "Remote",
    "Repository",
    "RestoreConflict",
    "Restored",
    "Revision",
    "Snapshot",
    "Snapshots",
    "Status",
    "SyncReport",
    "TooLarge",
    "Unreachable",
    "collections",
    "forget_remotes",
    "publish_compaction",
    "read_status",
    "recover",
    "sync",
]

_MODULES = {
    "collection": ("Collection", "Revision"),
    "merge": ("Conflict", "KeptBoth"),
    "recovery": ("recover",),
    "private_store": ("Event", "PrivateStore"),
    "records": ("Records",),
    "remote": ("Remote",),
    "repository": ("Repository",),
    "snapshots": ("Listing", "RestoreConflict", "Restored", "Snapshot", "Snapshots"),
    "status": ("Change", "Status", "read_status"),
    "transport.forget_remotes": ("forget_remotes",),
    "transport.report": ("Moved", "SyncReport"),
    "transport.run": ("collections", "publish_compaction", "sync"),
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _MODULES.items():
            if name in names:
                return getattr(import_module(f"gitstate.{module}"), name)
        raise AttributeError(f"module 'gitstate' has no attribute {name!r}")
