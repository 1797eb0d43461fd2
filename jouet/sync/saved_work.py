"""Say where the work that a handoff saved will go, and name the work that can't go with it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace

import gitstate
from jouet.base.errors import Failed
from jouet.base.redact import redact
from jouet.base.text import printable
from jouet.handoff import saving, store
from jouet.store.checkout import Checkout
from jouet.sync import opt_in, personal_repository

if TYPE_CHECKING:
    from jouet.handoff.write import Written


def with_route(checkout: Checkout, written: Written) -> Written:
    """Add both to a handoff that has saved work. This asks no remote anything."""
    handoff = written.handoff
    try:
        if not (handoff.changes and takes_handoffs(checkout)):
            return written
        from jouet.sync import enabling
        from jouet.sync.repository import Outgoing

        routes = enabling.routes(checkout)
        taking = (one for one in routes if not one.collections or "handoffs" in one.collections)
        goes_to = tuple(f"{one.url or 'nowhere yet'} ({one.remote})" for one in taking)
        outgoing = Outgoing(checkout)
        outgoing.allows(handoff.changes.snapshot)
        withheld = (f"all of the saved work, since {why}" for why in outgoing.complaints())
        unsaved = [*saving.unsaved(checkout, handoff)] if handoff.changes.series else []
        unsaved += saving.never_saved(checkout, handoff)
        return replace(written, goes_to=goes_to, stays_here=(*withheld, *map(redact, unsaved)))
    except (Failed, gitstate.GitStateError) as error:  # The handoff itself has been written.
        warning = f"can't tell whether the saved work will sync: {error}"
        return replace(written, warnings=(*written.warnings, warning))


def takes_handoffs(checkout: Checkout) -> bool:
    choice = opt_in.read(checkout.repository.common_dir)
    return bool(choice.id) or any("handoffs" in names for names in choice.remotes.values())


def how_to_fetch(checkout: Checkout) -> str | None:
    """Say how to get the handoffs of other machines, to someone who uses sync."""
    with suppress(Failed):
        if takes_handoffs(checkout):
            return "`jouet sync` fetches those of other machines"
        if personal_repository.url(checkout.caller):
            return "to get another machine's, run `jouet sync enable` and `jouet sync` on both"
    return None


def staying(checkout: Checkout) -> tuple[str, ...]:
    """Name the work here that a sync leaves behind, if this worktree has a handoff to send."""
    if not takes_handoffs(checkout):
        return ()
    try:
        handoff = store.read(store.latest_file(checkout))
    except Failed:  # `jouet pickup` says what is wrong with the file.
        return ()
    return tuple(map(redact, saving.unsaved(checkout, handoff)))


def describe(written: Written) -> Iterator[str]:
    if written.handoff.changes and written.handoff.changes.series:
        where = "It stays on this machine, until you run `jouet sync enable`."
        if written.goes_to:
            where = f"Each sync sends it to {' and '.join(written.goes_to)}."
        yield printable(
            "Later handoffs of this branch keep the saved work current, until it is pushed or "
            f"restored elsewhere. {where} To stop, run `{saving.STOP}`."
        )
    yield from (printable(f"Stays on this machine: {what}") for what in written.stays_here)
