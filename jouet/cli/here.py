"""Build the caller of a command, with settings that are known to be valid."""

from __future__ import annotations

from typing import TYPE_CHECKING

from jouet.base import redact
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.cli.output import warn

if TYPE_CHECKING:
    from jouet.store.checkout import Checkout


def caller(*, needs_settings: bool = True) -> Caller:
    """Without `needs_settings`, wrong ones are only warned of: getting work back never waits."""
    try:
        found = Caller.this_process().serve()
    except FileNotFoundError:
        raise Precondition("the current folder has been removed") from None
    if found.settings.errors and needs_settings:
        raise Precondition("; ".join(found.settings.errors))
    warn(*found.settings.errors, *found.settings.ignored, *redact.problems())
    return found


def checkout(*, needs_settings: bool = True) -> Checkout:
    from jouet.store.checkout import Checkout

    return Checkout.of(caller(needs_settings=needs_settings))
