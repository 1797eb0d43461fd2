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
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked

WEEK_SECONDS = 7 * 86_400


def tell(caller: Caller, agent: str | None = None) -> str | None:
    """This worktree's suggestion, if one is ready and no session has had one for a week.

    It is saved for a later session if nobody is there to answer `agent`.
    """
    if not (_is_due(caller) and _is_ready(caller)):
        return None
    unattended = agent and agents.get(agent).is_unattended(caller.env, caller.pid)
    return None if unattended else _take(caller, prepared(caller))


def needs_preparing(caller: Caller) -> bool:
    return _is_due(caller) and not _is_ready(caller)


def shown(caller: Caller) -> Path:
    """The last suggestion that a session got, dated when it did."""
    return caller.places.state / "weekly/shown.json"


def prepared(caller: Caller) -> Path:
    assert caller.worktree
    name = f"{crc32(os.fsencode(caller.worktree.root)):08x}"
    return caller.places.state / f"weekly/prepared/{name}.json"


def is_recent(caller: Caller, file: Path) -> bool:
    """A date far ahead is not, or a clock that was once wrong would keep us quiet for years."""
    try:
        return abs(caller.clock() - file.stat().st_mtime) < WEEK_SECONDS
    except FileNotFoundError:
        return False


def date(caller: Caller, file: Path) -> None:
    os.utime(file, (caller.clock(),) * 2)


def _is_due(caller: Caller) -> bool:
    return bool(caller.worktree) and not is_recent(caller, shown(caller))


def _is_ready(caller: Caller) -> bool:
    """A suggestion goes if it is damaged, or if the user has since decided on one of its rows."""
    if not is_recent(caller, ready := prepared(caller)):
        return False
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
