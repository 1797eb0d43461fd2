"""Record test, lint and build runs. For any other call, this imports nothing more."""

from __future__ import annotations

import os
from pathlib import Path
from zlib import crc32

from jouet.base.files import remove_older
from jouet.hook.invocation import Visit

WAITING_SECONDS = 86400


def begin(visit: Visit) -> None:
    if visit.line is None:
        return
    from jouet.shell.checks import check_kind

    if any(map(check_kind, visit.line.commands)):
        from jouet.checks import runs

        waiting = _waiting(visit, visit.call_key)
        runs.begin(visit.caller, visit.line, visit.event.session, waiting, visit.fault)


def end(visit: Visit) -> None:
    """Finish this call's checks, and those of earlier calls whose status has only now come."""
    call = visit.event.call
    own = visit.call_key if call and call.tool == "shell" else None
    ended = {o.call_id or own: o.exit_code for o in visit.event.outcomes}
    for key, exit_code in ({own: None} | ended).items():
        if key and os.path.exists(waiting := _waiting(visit, key)):
            from jouet.checks import runs

            runs.end(visit.caller, waiting, exit_code, visit.fault, late=key != own)


def flush(visit: Visit) -> None:
    from jouet.checks import inbox

    worktree = visit.caller.worktree
    if worktree and inbox.names(worktree.common_dir / inbox.NEW):
        from jouet.checks import receipts
        from jouet.store.checkout import Checkout

        receipts.flush(Checkout.of(visit.caller))


def drop_unfinished(visit: Visit) -> None:
    """A call that the user refused never ends."""
    remove_older(_folder(visit), visit.caller.clock() - WAITING_SECONDS)


def _folder(visit: Visit) -> Path:
    """Not in a git dir, since a call may end in another repository than it began in."""
    return visit.caller.places.state / "checks"


def _waiting(visit: Visit, key: str) -> Path:
    session, call = (crc32(ascii(part).encode()) for part in (visit.event.session, key))
    return _folder(visit) / f"{session:08x}{call:08x}"
