"""Hold what all queued learning shares: its worktree, what was learned already, and its cost."""

from __future__ import annotations

from collections.abc import Mapping, Set
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import msgspec

import gitstate
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.llm.queue import LEASE_SECONDS, Item, Queue, item_id
from jouet.llm.spending import Call, Spending
from jouet.store.checkout import Checkout

Receipt = dict[str, Any]
"""Receipts of other types share the ref, so its records are taken as they come."""


class Receipts:
    """Those of one type, as they were when this was made.

    `shared` ones go wherever the notes go. The others lie among the check runs, which a team's
    remote is sent only if that was asked for.
    """

    def __init__(self, checkout: Checkout, type: str, *, shared: bool = False) -> None:
        self._checkout = checkout
        self._type = type
        self._shared = shared
        self._collection = checkout.collection("learned" if shared else "receipts", Receipt)
        self._records: gitstate.Records[Receipt] = self._collection.read()

    def __contains__(self, key: str) -> bool:
        return self._id(key) in self._records

    def get(self, key: str) -> Receipt:
        """Empty if there is none."""
        return self._records.get(self._id(key), {})

    def leave(self, *keys: str, **fields: object) -> None:
        receipt = {"type": self._type, **fields}
        if not self._shared:  # Two clones that leave the same receipt must not conflict.
            receipt["at"] = self._checkout.now().isoformat()
        changes = {self._id(key): receipt for key in keys}
        self._records = self._collection.update(lambda _: changes, f"Record: {self._type}")

    def _id(self, key: str) -> str:
        return f"{self._type}-{sha256(key.encode(errors='surrogatepass')).hexdigest()[:20]}"


# What learning has cost through the runner. A subagent or a pipe reports no tokens.


def tokens(caller: Caller, days: int, kinds: Set[str], *, everywhere: bool = False) -> int:
    """On items of these kinds, in any worktree of the caller's repository, or `everywhere`."""
    here = caller.worktree and str(caller.worktree.common_dir.resolve())
    since, total = caller.clock() - days * 86_400, 0
    for fields in Spending(caller).calls.newest_first():
        with suppress(msgspec.ValidationError):
            call = msgspec.convert(fields, Call)
            if (everywhere or call.repository == here) and call.kind in kinds and call.at >= since:
                total += call.tokens
    return total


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
