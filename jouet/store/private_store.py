"""Look after a repository's private store, and tell the user what happened to it."""

from __future__ import annotations

import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from jouet.base import detached
from jouet.base.caller import Caller
from jouet.base.places import PRIVATE_STORE
from jouet.base.text import unicode

if TYPE_CHECKING:
    from jouet.store.checkout import Checkout

PACK_EVERY_SECONDS = 600


class News(NamedTuple):
    code: str
    message: str
    fix: str


def pack_in_background(checkout: Checkout) -> None:
    with suppress(OSError):  # In a sandbox it waits for a hook.
        turn = checkout.repository.common_dir / "jouet/packing.turn"
        if detached.take_turn(checkout.caller, turn, PACK_EVERY_SECONDS):
            detached.start(checkout.caller, __name__)


def news(caller: Caller) -> Iterator[News]:
    """What was put right since the user was last told. With none, this costs one look at a file."""
    if not (caller.worktree and (caller.worktree.common_dir / PRIVATE_STORE / "events").exists()):
        return
    from jouet.store.checkout import Checkout

    events = Checkout.of(caller).private_store.take_events()
    if restored := [subject for kind, subject in events if kind == "restored"]:
        message = (
            f"a git command deleted or rewrote {', '.join(restored)}, and jouet has brought back "
            "its spare copy; to see what is stored"
        )
        yield News("state_restored", message, "jouet state show")
    for kind, subject in events:
        if kind == "interrupted":
            message = f"the restore of snapshot {subject} was interrupted; to finish it"
            yield News("restore_interrupted", message, f"jouet snapshots restore {subject}")
        elif kind == "rebuilt":
            message = "jouet's private store was damaged and has been rebuilt; to see what was lost"
            yield News("store_rebuilt", message, "jouet doctor")


def problems(checkout: Checkout) -> Iterator[News]:
    """What is wrong with the store now. This reads all of it."""
    store = checkout.private_store
    if damage := store.damage():
        message = f"the private store {unicode(store.folder)} is damaged ({damage}); to rebuild it"
        yield News("damaged_store", message, "jouet state repair")
    for folder in store.set_aside():
        message = "some saved work in a damaged private store could not be read; to give it up"
        yield News("damaged_store", message, f"rm -rf {shlex.quote(unicode(folder))}")


if __name__ == "__main__":
    from jouet.store.checkout import Checkout

    Checkout.of(detached.resume()).private_store.pack()
