"""Read what is new in the ledger, and count the patterns in it.

Session start asks `has_news`, so this module imports the rest only when there is work to do.
"""

from __future__ import annotations

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jouet.base.caller import Caller
    from jouet.wind.patterns.tally import Tally

PATIENCE_SECONDS = 60


def has_news(caller: Caller) -> bool:
    """Whether the ledger has changed since `read` last reached its end."""
    try:
        return _stamp(caller) != _stamp_path(caller).read_bytes()
    except FileNotFoundError:
        return bool(_stamp(caller))


def read(caller: Caller, *, budget_seconds: float | None = None) -> Tally | None:
    """Bring the tally up to the ledger's end, and save it.

    A reading that runs out of budget keeps its place and returns nothing, because what it has not
    read may be the success that clears a failure.
    """
    from jouet.base import files, locks
    from jouet.wind.patterns.tally import Tally

    deadline = None if budget_seconds is None else time.monotonic() + budget_seconds
    path = _tally_path(caller)
    patience = PATIENCE_SECONDS if budget_seconds is None else budget_seconds
    try:
        with locks.locked(path.with_suffix(".lock"), patience):
            # Taken first, so that a line written during the reading is news afterwards.
            stamp = _stamp(caller)
            tally = Tally.load(path, caller.places)
            finished = tally.catch_up(caller.places, deadline)
            tally.save(path)
            if not finished:
                _stamp_path(caller).unlink(missing_ok=True)
                return None
            files.replace(_stamp_path(caller), stamp)
    except locks.Busy:
        if budget_seconds is None:
            raise
        return None
    return tally


def peek(caller: Caller) -> Tally:
    """The tally as of the ledger's end. Nothing is saved, so what was news to `read` still is."""
    from jouet.wind.patterns.tally import Tally

    tally = Tally.load(_tally_path(caller), caller.places)
    tally.catch_up(caller.places, None)
    return tally


def _tally_path(caller: Caller) -> Path:
    return caller.places.state / "tally.json"


def _stamp_path(caller: Caller) -> Path:
    return caller.places.state / "tally.stamp"


def _stamp(caller: Caller) -> bytes:
    """The state of the files that can grow: the journal's last segment and the imported calls."""
    folder = caller.places.state / "ledger"
    try:
        names = sorted(os.listdir(folder))
        segments = [name for name in names if name.endswith(".jsonl")]
        growing = segments[-1:] + [name for name in names if name.endswith(".sqlite")]
        stats = [(folder / name).stat() for name in growing]
    except FileNotFoundError:
        return b""
    return " ".join(f"{stat.st_ino}:{stat.st_size}:{stat.st_mtime_ns}" for stat in stats).encode()
