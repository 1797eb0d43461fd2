"""Work out a worktree's suggestion in the background, for a later session."""

from __future__ import annotations

import os

import msgspec

from jouet.base import detached, files, hook_log
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked
from jouet.base.records import redacted
from jouet.context import decisions, rows
from jouet.context.weekly import session_start
from jouet.context.weekly.offer import compose

PATIENCE_SECONDS = 120


def prepare(caller: Caller) -> None:
    if not caller.worktree:
        return
    ready = session_start.prepared(caller, caller.worktree.root)
    with locked(ready.parent.with_suffix(".lock"), PATIENCE_SECONDS):
        for file in ready.parent.glob("*"):
            if not session_start.is_recent(caller, file):
                file.unlink(missing_ok=True)
        if offer := compose(rows.survey(caller), decisions.standing(caller)):
            files.replace(ready, msgspec.json.encode(redacted(offer)))
            session_start.date(caller, ready)


if __name__ == "__main__":
    os.chdir("/")  # Or a handoff would list this among the worktree's background processes.
    os.nice(10)
    started = detached.resume()
    try:
        prepare(started)
    except Busy:
        pass  # Tomorrow will do.
    except Exception as error:
        hook_log.fault(started, "jouet", "background-suggestion", error)
