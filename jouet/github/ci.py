"""The checks of a commit."""

from __future__ import annotations

from jouet.checkout import Checkout
from jouet.records import Record


class Checks(Record, frozen=True):
    commit: str
    passed: tuple[str, ...] = ()
    failing: tuple[str, ...] = ()
    pending: tuple[str, ...] = ()
    missing: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def checks(checkout: Checkout, which: str | None) -> Checks:
    raise NotImplementedError
