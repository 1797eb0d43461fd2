"""Start slow work in a process that a hook doesn't wait for, and limit how often it runs."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.locks import take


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
    """Run `module`, which should begin with `resume`."""
    spawn(caller.env, module, str(caller.cwd))


def resume() -> Caller:
    """In the detached process: the caller that started it."""
    from jouet.base import redact

    caller = Caller(Path(sys.argv[1]), dict(os.environ), os.getpid()).served()
    redact.serve(caller)
    return caller


def spawn(env: Mapping[str, str], module: str, *args: str, stdin: int | None = None) -> int:
    """Start `module` in a session of its own, with none of our pipes, and return its PID.

    `os.posix_spawn` would spare the import, but conda's Python lacks its `setsid`.
    """
    from subprocess import DEVNULL, Popen

    return Popen(
        [sys.executable, "-EP", "-m", module, *args],
        env=env,
        stdin=DEVNULL if stdin is None else stdin,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
    ).pid
