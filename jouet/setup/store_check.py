"""Check a repository's private store, for `doctor` and in the background for the hooks.

The check reads every object, so a session's start only sets it going. The end of a turn tells the
person what it found.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from jouet.base import detached, files
from jouet.base.caller import Caller
from jouet.base.places import PRIVATE_STORE
from jouet.setup.problems import Problem
from jouet.store import private_store, refs

EVERY_SECONDS = 600


def run(caller: Caller) -> list[Problem]:
    """Opening the repository also brings back lost state, and clears up after a killed restore."""
    if not caller.worktree:
        return []
    from gitstate import GitStateError
    from jouet.store.checkout import Checkout

    try:
        return [Problem(*one) for one in private_store.problems(Checkout.of(caller))]
    except GitStateError:
        return []  # git itself can't open the repository, and says so at every command.


def start(caller: Caller) -> None:
    if caller.worktree and refs.may_hold_snapshots(caller.worktree):
        from jouet.store.checkout import Checkout

        Checkout.of(caller)  # This moves them into the store, before a push of all refs sends them.
    if (store := _store(caller)) and os.path.lexists(store):
        with suppress(OSError):
            if detached.take_turn(caller, store.with_name("check.turn"), EVERY_SECONDS):
                detached.start(caller, __name__)


def last_findings(caller: Caller) -> list[Problem]:
    """What the check in the background found, unless the store has been rebuilt since."""
    with suppress(OSError, ValueError, TypeError):
        if store := _store(caller):
            folders, rows = json.loads(_findings(store).read_bytes())
            return [Problem(*row) for row in rows if folders == _folders(store)]
    return []


def news(caller: Caller) -> Iterator[Problem]:
    """What was put right or cut short since the user was last told. Each is given out once."""
    return (Problem(*one) for one in private_store.news(caller))


def _store(caller: Caller) -> Path | None:
    return caller.worktree.common_dir / PRIVATE_STORE if caller.worktree else None


def _findings(store: Path) -> Path:
    return store.with_name("damage.json")


def _folders(store: Path) -> list[int]:
    """The store and any that were set aside. A rebuild makes a new folder."""
    return sorted(path.lstat().st_ino for path in (store, *store.parent.glob("damaged-store-*")))


def _keep_findings(caller: Caller) -> None:
    if store := _store(caller):
        folders = _folders(store)
        if found := run(caller):
            files.replace(_findings(store), json.dumps([folders, found]).encode())
        else:
            _findings(store).unlink(missing_ok=True)


if __name__ == "__main__":
    _keep_findings(detached.resume())
