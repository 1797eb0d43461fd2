"""Handing off: compose a handoff, and keep it where the user asked."""

from __future__ import annotations

from pathlib import Path

import gitstate
from jouet.checkout import Checkout
from jouet.checks import receipts
from jouet.errors import SANDBOX_HINT, Precondition
from jouet.handoff import file as handoff_file
from jouet.handoff import store
from jouet.handoff.compose import Request, compose
from jouet.handoff.record import Handoff
from jouet.records import Record
from jouet.text import unicode

MAX_NOTE = 64_000
READ_ONLY_HINT = "`jouet handoff -o FILE`, without --with-changes, writes a handoff elsewhere"


class Written(Record, frozen=True, kw_only=True):
    path: str | None = None
    handoff: Handoff
    expired: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def hand_off(
    checkout: Checkout, request: Request, *, file: Path | None = None, as_latest: bool = True
) -> Written:
    """Make a handoff this worktree's latest, or else write it to `file`, or else only return it.

    One that saves changes is always stored too, so that they can't be lost with a file.
    """
    if len(request.note or "") > MAX_NOTE:
        raise Precondition(f"the note is longer than {MAX_NOTE} characters")
    if file:
        handoff_file.check_replaceable(file)
    try:
        handoff = compose(checkout, request, file)
        stored = as_latest or handoff.changes
        expired, damaged = store.add(checkout, handoff) if stored else ([], [])
    except gitstate.ReadOnly as error:
        raise Precondition(str(error), hint=f"{READ_ONLY_HINT}; {SANDBOX_HINT}") from error
    path = store.latest_file(checkout) if as_latest else file
    if path:
        handoff_file.write(path, handoff)
    if stored:
        try:
            receipts.flush(checkout)
        except gitstate.GitStateError as error:
            damaged.append(f"check receipts were not stored: {error}")
    shown = unicode(path.absolute()) if path else None
    return Written(path=shown, handoff=handoff, expired=tuple(expired), warnings=tuple(damaged))
