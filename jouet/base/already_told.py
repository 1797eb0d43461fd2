"""Remember what the hooks have told each context, so that they say nothing twice.

A context is what one model can see: a session's, or that of one of its subagents.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import FileIO
from pathlib import Path

from jouet.base import locks
from jouet.base.caller import Caller
from jouet.base.files import remove_older
from jouet.base.text import checksum

PATIENCE_SECONDS = 1
KEPT_SECONDS = 30 * 86400


def file_of(caller: Caller, session: str | None, subagent: str | None = None) -> Path:
    """Name a context's file. It is in no git dir, since a session may move between repositories."""
    return caller.places.state / "told" / checksum((session, subagent) if subagent else session)


@contextmanager
def memory(caller: Caller, session: str | None, subagent: str | None = None) -> Iterator[set[str]]:
    """Lend the set of a context's marks, and keep changes to it. Concurrent hooks take turns."""
    file = _opened(file_of(caller, session, subagent)) if session else None
    if file is None:  # Saying something twice is better than never saying it.
        yield set()
        return
    with file:
        locks.take(file.fileno(), PATIENCE_SECONDS)
        file.seek(0)
        before = set(file.read().decode(errors="replace").split("\n"))
        told = set(before)
        yield told
        with suppress(OSError):
            if before - told:
                file.truncate(0)
                before = {""}
            file.write("".join(f"{mark}\n" for mark in told - before).encode())


def forget(caller: Caller, session: str | None, subagent: str | None = None) -> None:
    file_of(caller, session, subagent).unlink(missing_ok=True)


def drop_old(caller: Caller) -> None:
    """A session that has ended may be resumed, so its end is not enough."""
    remove_older(file_of(caller, None).parent, caller.clock() - KEPT_SECONDS)


def _opened(path: Path) -> FileIO | None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        return FileIO(path, "a+")
    except OSError:
        return None
