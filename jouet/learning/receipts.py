"""What has been learned from already, kept in a ref so that no clone learns from it again."""

from __future__ import annotations

from hashlib import sha256
from typing import Any

import gitstate
from jouet.checkout import Checkout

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
