"""Check and pack a repository's private store, and tell the user what happened to it.

A check reads every object, so hooks have it done in the background and tell what it found later.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Problem
from jouet.base.places import NEEDS_PACKING, PRIVATE_STORE
from jouet.base.text import unicode
from jouet.store import refs

if TYPE_CHECKING:
    from jouet.store.checkout import Checkout

FINDINGS = "damage.json"
UNDO_PREFIX = "undo "  # In the name of a restore that undoes a turn.


def folder(caller: Caller) -> Path | None:
    return caller.worktree.common_dir / PRIVATE_STORE if caller.worktree else None


def needs_packing(caller: Caller) -> bool:
    return bool(caller.worktree and (caller.worktree.common_dir / NEEDS_PACKING).exists())


def pack(caller: Caller) -> None:
    checkout = _open(caller)
    checkout.private_store.pack()
    (checkout.repository.common_dir / NEEDS_PACKING).unlink(missing_ok=True)


def take_in_snapshots(caller: Caller) -> None:
    """Move snapshots out of the project's refs, before a push of all refs sends them."""
    if caller.worktree and refs.may_hold_snapshots(caller.worktree):
        _open(caller)


def news(caller: Caller) -> Iterator[Problem]:
    """Give out, once, what was put right. With nothing to tell, this only looks for a file."""
    if not (caller.worktree and (caller.worktree.common_dir / PRIVATE_STORE / "events").exists()):
        return
    events = _open(caller).private_store.take_events()
    if restored := [subject for kind, subject in events if kind == "restored"]:
        message = (
            f"a git command deleted or rewrote {', '.join(restored)}, and jouet has brought back "
            "its spare copy; to see what is stored"
        )
        yield Problem("state_restored", message, "jouet state show")
    for kind, subject in events:
        if kind == "interrupted" and subject.startswith(UNDO_PREFIX):
            yield Problem(
                "undo_interrupted", "an undo was interrupted; to finish it", f"jouet {subject}"
            )
        elif kind == "interrupted":
            message = f"the restore of snapshot {subject} was interrupted; to finish it"
            yield Problem("restore_interrupted", message, f"jouet snapshots restore {subject}")
        elif kind == "rebuilt":
            message = "jouet's private store was damaged and has been rebuilt; to see what was lost"
            yield Problem("store_rebuilt", message, "jouet doctor")


def problems(caller: Caller) -> Iterator[Problem]:
    """Read all of the store, and say what is wrong with it now."""
    from gitstate import GitStateError

    # If git itself can't open the repository, it says so at every command.
    with suppress(GitStateError):
        store = _open(caller).private_store
        if damage := store.damage():
            message = f"the private store {unicode(store.folder)} is damaged ({damage})"
            yield Problem("damaged_store", f"{message}; to rebuild it", "jouet state repair")
        for aside in store.set_aside():
            message = "some saved work in a damaged private store could not be read; to give it up"
            yield Problem("damaged_store", message, f"rm -rf {shlex.quote(unicode(aside))}")


def keep_findings(caller: Caller) -> None:
    if store := folder(caller):
        folders = _folder_ids(store)
        if found := list(problems(caller)):
            files.replace(store.with_name(FINDINGS), json.dumps([folders, found]).encode())
        else:
            store.with_name(FINDINGS).unlink(missing_ok=True)


def last_findings(caller: Caller) -> list[Problem]:
    """Return what `keep_findings` found, unless the store has been rebuilt since."""
    with suppress(OSError, ValueError, TypeError):
        if store := folder(caller):
            folders, rows = json.loads(store.with_name(FINDINGS).read_bytes())
            return [Problem(*row) for row in rows if folders == _folder_ids(store)]
    return []


def _folder_ids(store: Path) -> list[int]:
    """Identify the store and any that were set aside. A rebuild makes a new folder."""
    return sorted(path.lstat().st_ino for path in (store, *store.parent.glob("damaged-store-*")))


def _open(caller: Caller) -> Checkout:
    """Opening the repository also brings back lost state, and clears up after a killed restore."""
    from jouet.store.checkout import Checkout

    return Checkout.of(caller)
