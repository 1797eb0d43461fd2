"""What learning's items have in common: a worktree, and the state that their prompt showed."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import gitstate
from jouet import files
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.work.queue import LEASE_SECONDS, Item, Queue, item_id


class Kind:
    """Its replies are recorded at once, so none is left to resume."""

    def resume(self, caller: Caller, item: Item) -> str | None:
        return None


def queue(
    checkout: Checkout,
    kind: str,
    key: str,
    subject: Mapping[str, Any],
    tokens: int,
    *,
    dry_run: bool = False,
) -> Item:
    """Queue an item of this worktree. A dry run only gives what would be queued."""
    root = str(checkout.root)
    if dry_run:
        return Item(item_id(kind, key), kind, dict(subject), root, tokens)
    return Queue(checkout.caller).add(kind, key, subject, project=root, estimated_tokens=tokens)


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
