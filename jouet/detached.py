"""Slow work that a hook starts and doesn't wait for, and the turns that keep it seldom."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from pathlib import Path

from jouet.caller import Caller
from jouet.locks import take


def take_turn(caller: Caller, stamp: Path, every_seconds: float) -> bool:
    """The turn is spent before the work starts, so work that fails is not tried again sooner."""
    stamp.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with stamp.open("a+") as file:
        if not take(file.fileno()):
            return False
        now, last = caller.clock(), 0.0
        file.seek(0)
        with suppress(ValueError):
            last = float(file.read())
        due = now - last >= every_seconds
        if due or now < last:  # After the clock was set back, the wait starts over.
            file.truncate(0)
            file.write(repr(now))
        return due


def start(caller: Caller, module: str) -> None:
    """Run `module` in a session of its own. It should begin with `resume`."""
    os.posix_spawn(
        sys.executable,
        [sys.executable, "-EP", "-m", module, str(caller.cwd)],
        caller.env,
        file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0),
            (os.POSIX_SPAWN_DUP2, 0, 1),
            (os.POSIX_SPAWN_DUP2, 0, 2),
        ],
        setsid=True,
    )


def resume() -> Caller:
    """In the detached process: the caller that started it."""
    os.closerange(3, 1024)  # A pipe left open here would keep an agent, or git, waiting.
    return Caller(Path(sys.argv[1]), dict(os.environ), os.getpid())
