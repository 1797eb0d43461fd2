"""What learning's items have in common: a worktree, and the state that their prompt showed."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

import gitstate
from jouet import files
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.work.queue import LEASE_SECONDS, Item


def checkout_of(caller: Caller, item: Item) -> Checkout:
    if item.project:
        with suppress(gitstate.NotARepository):
            return Checkout.of(caller.at(Path(item.project)))
    raise NotFound(f"its worktree, {item.project}, is gone")


def shown(caller: Caller, item: Item, fingerprint: str) -> None:
    """Keep what the prompt that is being made rests on, for as long as it can be answered."""
    place = _place(caller, item)
    files.replace(place, fingerprint.encode())
    written = place.stat().st_mtime
    for other in place.parent.iterdir():
        with suppress(FileNotFoundError):
            if written - other.stat().st_mtime > 2 * LEASE_SECONDS:
                other.unlink()


def recalled(caller: Caller, item: Item) -> str:
    """What `shown` kept."""
    try:
        return _place(caller, item).read_text("utf-8")
    except FileNotFoundError:
        raise NotFound("discarded, as there is no record of its prompt") from None


def check_unchanged(caller: Caller, item: Item, fingerprint: str) -> None:
    if recalled(caller, item) != fingerprint:
        raise NotFound("discarded, as what it is about has changed since the prompt")


def _place(caller: Caller, item: Item) -> Path:
    return caller.places.state / "work/shown" / item.id
