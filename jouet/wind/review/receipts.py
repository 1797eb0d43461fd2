"""Which version of each transcript has been reviewed."""

from __future__ import annotations

from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import gitstate
from jouet import files
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.wind.note import key_of
from jouet.wind.review.versions import Version, worktree_at

TYPE = "review"

Receipt = dict[str, Any]
"""Receipts of other types share the ref, so its records are taken as they come."""


class Receipts:
    """One for each session, in its repository's refs, or in the state folder if it has none."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller
        self._stored: dict[str | None, dict[str, Receipt]] = {}

    def has(self, version: Version) -> bool:
        if version.project not in self._stored:
            collection = self._collection(version)
            self._stored[version.project] = collection.read().readable()[0] if collection else {}
        if self._stored[version.project].get(_id(version), {}).get("snapshot") == version.snapshot:
            return True
        with suppress(FileNotFoundError):
            return self._file(version).read_bytes() == version.snapshot.encode()
        return False

    def leave(self, version: Version) -> None:
        if collection := self._collection(version):
            at = datetime.fromtimestamp(self._caller.clock(), UTC).isoformat()
            receipt = {"type": TYPE, "snapshot": version.snapshot, "at": at}
            collection.update(lambda _: {_id(version): receipt}, "Record a review")
            self._stored.pop(version.project, None)
        else:
            files.replace(self._file(version), version.snapshot.encode())

    def _collection(self, version: Version) -> gitstate.Collection[Receipt] | None:
        if not (worktree := worktree_at(version.project)):
            return None
        us = self._caller
        try:
            checkout = Checkout.of(Caller(worktree.root, us.env, us.pid, us.clock))
        except gitstate.GitStateError:
            return None
        return checkout.collection("receipts", Receipt)

    def _file(self, version: Version) -> Path:
        return self._caller.places.state / "wind-reviews" / "receipts" / _id(version)


def _id(version: Version) -> str:
    return f"{TYPE}-{key_of(TYPE, version.session)}"
