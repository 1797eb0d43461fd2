"""The detached process that works out a worktree's suggestion, for a later session to be given."""

from __future__ import annotations

import os

import msgspec

from jouet import detached, files, hooklog
from jouet.caller import Caller
from jouet.context import decisions, rows
from jouet.context.weekly import telling
from jouet.context.weekly.offer import compose
from jouet.locks import Busy, locked
from jouet.records import redacted

PATIENCE_SECONDS = 120


def prepare(caller: Caller) -> None:
    if not caller.worktree:
        return
    ready = telling.prepared(caller, caller.worktree.root)
    with locked(ready.parent.with_suffix(".lock"), PATIENCE_SECONDS):
        for file in ready.parent.glob("*"):
            if not telling.is_recent(caller, file):
                file.unlink(missing_ok=True)
        if offer := compose(rows.survey(caller), decisions.standing(caller)):
            files.replace(ready, msgspec.json.encode(redacted(offer)))
            telling.date(caller, ready)


if __name__ == "__main__":
    os.chdir("/")  # Or a handoff would list this among the worktree's background processes.
    os.nice(10)
    started = detached.resume()
    try:
        prepare(started)
    except Busy:
        pass  # Tomorrow will do.
    except Exception as error:
        hooklog.fault(started, "jouet", "background-suggestion", error)
