"""Record test, lint and build runs. For any other call, this imports nothing more."""

from __future__ import annotations

import os
from pathlib import Path
from zlib import crc32

from jouet.base.files import remove_older
from jouet.hook.invocation import Invocation

WAITING_SECONDS = 86400


def begin(invocation: Invocation) -> None:
    if invocation.line is None:
        return
    from jouet.shell.checks import check_kind

    if any(map(check_kind, invocation.line.commands)):
        from jouet.checks import runs

        waiting = _waiting(invocation, invocation.call_key)
        runs.begin(
            invocation.caller, invocation.line, invocation.event.session, waiting, invocation.fault
        )


def end(invocation: Invocation) -> None:
    """Finish this call's checks, and those of earlier calls whose status has only now come."""
    call = invocation.event.call
    own = invocation.call_key if call and call.tool == "shell" else None
    ended = {o.call_id or own: o.exit_code for o in invocation.event.outcomes}
    for key, exit_code in ({own: None} | ended).items():
        if key and os.path.exists(waiting := _waiting(invocation, key)):
            from jouet.checks import runs

            late, fault = key != own, invocation.fault
            output = None if late else invocation.event.output
            runs.end(invocation.caller, waiting, exit_code, fault, late=late, output=output)


def flush(invocation: Invocation) -> None:
    from jouet.checks import unstored_runs

    worktree = invocation.caller.worktree
    if worktree and unstored_runs.names(worktree.common_dir / unstored_runs.NEW):
        from jouet.checks import receipts
        from jouet.store.checkout import Checkout

        receipts.flush(Checkout.of(invocation.caller))


def drop_unfinished(invocation: Invocation) -> None:
    """A call that the user refused never ends."""
    remove_older(_folder(invocation), invocation.caller.clock() - WAITING_SECONDS)


def _folder(invocation: Invocation) -> Path:
    """Not in a git dir, since a call may end in another repository than it began in."""
    return invocation.caller.places.state / "checks"


def _waiting(invocation: Invocation, key: str) -> Path:
    session, call = (crc32(ascii(part).encode()) for part in (invocation.event.session, key))
    return _folder(invocation) / f"{session:08x}{call:08x}"
