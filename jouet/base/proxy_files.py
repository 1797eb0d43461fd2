"""Name the context proxy's files, and tell whether it runs, at no cost to a tool hook."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from zlib import crc32

from jouet.base.caller import Caller
from jouet.base.locks import take


def folder(caller: Caller) -> Path:
    return caller.places.state / "proxy"


def session_mark(caller: Caller, agent: str, session: str | None) -> Path:
    """Return the file which says that a session sends its calls to the proxy's port."""
    return folder(caller) / "sessions" / f"{agent}-{crc32(ascii(session).encode()):08x}"


def is_running(caller: Caller) -> bool:
    with suppress(FileNotFoundError), lock_file(caller).open() as lock:
        return not take(lock.fileno())
    return False


def lock_file(caller: Caller) -> Path:
    """The proxy holds this lock for as long as it has its port. Its PID is in the file."""
    return folder(caller) / "process.lock"
