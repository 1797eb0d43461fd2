"""Starting and stopping workers. Each holds a lock beside its socket, with its PID in it."""

from __future__ import annotations

import os
import signal
import sys
from contextlib import suppress
from pathlib import Path

from jouet.hook import client
from jouet.locks import take

MODULE = "jouet.hook.worker"
MAX_ADDRESS = 103  # The longest path of a socket on macOS.
EXIT_SECONDS = 2.0
# A worker must find the same packages and decode file names alike. It gets nothing else.
INHERITED: tuple[str, ...] = ("HOME", "LANG", "LC_ALL", "LC_CTYPE")


def start(env: dict[str, str]) -> None:
    """Start a worker unless one is starting or running. One that was suspended is replaced."""
    address = client.address(env)
    Path(address).parent.mkdir(mode=0o700, exist_ok=True)
    if len(os.fsencode(address)) > MAX_ADDRESS or not client.is_private(client.folder(env)):
        return
    with open(f"{address}.lock", "a+") as lock:
        if not take(lock.fileno()):
            listening = os.path.exists(address)
            if not (listening and _is_suspended(lock.name) and _end(lock.name, lock.fileno())):
                return
        lock.truncate(0)
        # The worker inherits the lock as its standard input.
        pid = os.posix_spawn(
            sys.executable,
            [sys.executable, "-EP", "-m", MODULE, address],
            {name: env[name] for name in INHERITED if name in env},
            file_actions=[
                (os.POSIX_SPAWN_DUP2, lock.fileno(), 0),
                (os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0),
                (os.POSIX_SPAWN_DUP2, 1, 2),
            ],
            setsid=True,
        )
        lock.write(str(pid))


def stop_all(env: dict[str, str]) -> None:
    """End this user's workers, of every install."""
    import shutil

    folder = client.folder(env)
    if os.path.exists(folder) and client.is_private(folder):
        for path in Path(folder).glob("*.lock"):
            with path.open() as lock:
                if not take(lock.fileno()):
                    _end(lock.name, lock.fileno())
                # A worker that we can't see, in a container, leaves when its socket does.
                path.with_suffix("").unlink(missing_ok=True)
                path.unlink(missing_ok=True)
                shutil.rmtree(path.with_suffix(".stage"), ignore_errors=True)


def _holder(lock_path: str) -> tuple[int, bool] | None:
    """The PID, if it really is this lock's worker, and whether it or its child is suspended."""
    import psutil

    with suppress(psutil.Error, ValueError):
        process = psutil.Process(int(Path(lock_path).read_text()))
        if process.cmdline()[-2:] == [MODULE, lock_path.removesuffix(".lock")]:
            stopped = any(p.status() == "stopped" for p in (process, *process.children()))
            return process.pid, stopped
    return None


def _is_suspended(lock_path: str) -> bool:
    holder = _holder(lock_path)
    return holder is not None and holder[1]


def _end(lock_path: str, lock: int) -> bool:
    """Kill the worker, with its children, and take over its lock."""
    holder = _holder(lock_path)
    if holder is None:
        return False
    with suppress(ProcessLookupError):
        os.killpg(holder[0], signal.SIGKILL)
    return take(lock, EXIT_SECONDS)
