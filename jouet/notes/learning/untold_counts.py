"""Count what learning has done since the user was last told. The stop hook imports this."""

from __future__ import annotations

import os
from collections import Counter
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.text import printable, some

MOST_NAMED = 8
MAX_BYTES = 1 << 16  # Where no hook ever takes it, it stops growing here.


def add(caller: Caller, what: str, times: int = 1) -> None:
    """`what` follows a count in the line: "added", "updated", or "violated (Title)"."""
    if caller.worktree and times:
        with suppress(OSError):
            _place(caller).parent.mkdir(exist_ok=True)
            with _place(caller).open("ab", buffering=0) as file:
                if file.tell() < MAX_BYTES:
                    file.write(f"{printable(what)}\n".encode() * times)


def take(caller: Caller) -> str | None:
    """The line, for one caller only, however many turns end at once."""
    if caller.worktree is None:
        return None
    taken = _place(caller).with_suffix(f".{os.getpid()}")
    try:
        _place(caller).rename(taken)
    except FileNotFoundError:
        return None
    done = Counter(taken.read_text("utf-8", errors="replace").splitlines())
    taken.unlink()
    return f"jouet's code notes: {some([f'{n} {what}' for what, n in done.items()], MOST_NAMED)}."


def _place(caller: Caller) -> Path:
    assert caller.worktree
    return caller.worktree.common_dir / "jouet/notes-tally"
