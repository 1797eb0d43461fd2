"""The caller of a command, with settings that are known to be right."""

from __future__ import annotations

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.cli.output import warn
from jouet.errors import Precondition


def caller() -> Caller:
    try:
        found = Caller.this_process()
    except FileNotFoundError:
        raise Precondition("the current folder has been removed") from None
    if found.settings.errors:
        raise Precondition("; ".join(found.settings.errors))
    warn(*found.settings.ignored)
    return found


def checkout() -> Checkout:
    return Checkout.of(caller())
