"""Give a prepared suggestion to a session as it starts.

In the week after one, that costs a `stat`.
"""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from zlib import crc32

from jouet import agents
from jouet.base import detached
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked

PREPARER = "jouet.context.weekly.preparing"
WEEK_SECONDS = 7 * 86_400
PREPARE_EVERY_SECONDS = 86_400


def tell(caller: Caller, agent: str | None = None) -> str | None:
    """This worktree's suggestion, if one is ready and no session has had one for a week.

    It is saved for a later session if nobody is there to answer `agent`.
    """
    if not caller.worktree or is_recent(caller, shown(caller)):
        return None
    ready = prepared(caller, caller.worktree.root)
    if is_recent(caller, ready) and _still_holds(caller, ready):
        unattended = agent and agents.get(agent).is_unattended(caller.env, caller.pid)
        return None if unattended else _take(caller, ready)
    if detached.take_turn(caller, ready.with_suffix(".turn"), PREPARE_EVERY_SECONDS):
        detached.start(caller, PREPARER)
    return None


def shown(caller: Caller) -> Path:
    """The last suggestion that a session got, dated when it did."""
    return caller.places.state / "weekly/shown.json"


def prepared(caller: Caller, root: Path) -> Path:
    return caller.places.state / f"weekly/prepared/{crc32(os.fsencode(root)):08x}.json"


def is_recent(caller: Caller, file: Path) -> bool:
    """A date far ahead is not, or a clock that was once wrong would keep us quiet for years."""
    try:
        return abs(caller.clock() - file.stat().st_mtime) < WEEK_SECONDS
    except FileNotFoundError:
        return False


def date(caller: Caller, file: Path) -> None:
    os.utime(file, (caller.clock(),) * 2)


def _still_holds(caller: Caller, ready: Path) -> bool:
    """A suggestion goes if it is damaged, or if the user has since decided on one of its rows."""
    from jouet.context import decisions

    with suppress(FileNotFoundError, ValueError):
        keys = {row["key"] for row in json.loads(ready.read_bytes())["rows"]}
        if keys.isdisjoint(decisions.standing(caller)):
            return True
    ready.unlink(missing_ok=True)
    return False


def _take(caller: Caller, ready: Path) -> str | None:
    with suppress(Busy, FileNotFoundError), locked(shown(caller).with_suffix(".lock"), 0):
        if not is_recent(caller, shown(caller)):
            text = str(json.loads(ready.read_bytes())["text"])
            date(caller, ready)
            ready.replace(shown(caller))
            return text
    return None
