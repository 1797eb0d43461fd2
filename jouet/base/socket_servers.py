"""Start and stop processes that stay loaded between calls, each on a private socket.

Each holds a lock beside its socket, with its PID in it. The hook's client can import nothing of
ours, so it has its own `folder` and `is_private`.
"""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from jouet.base.locks import take
from jouet.base.own_processes import spawn

MAX_ADDRESS = 103  # The longest path of a socket on macOS.
EXIT_SECONDS = 2.0
# A resident must find the same packages and decode file names alike. It gets nothing else.
INHERITED: tuple[str, ...] = ("HOME", "LANG", "LC_ALL", "LC_CTYPE")


def folder(env: Mapping[str, str]) -> str:
    # A client that starts the MCP server may pass an unset variable on as its placeholder.
    bases = (env.get("XDG_RUNTIME_DIR", ""), env.get("TMPDIR", ""), "/tmp")
    base = next(filter(os.path.isabs, bases))
    return f"{base}/jouet-{os.getuid()}"


def is_private(path: str) -> bool:
    found = os.lstat(path)
    return found.st_uid == os.getuid() and found.st_mode & 0o170077 == 0o040000


def can_listen(address: str) -> bool:
    parent = Path(address).parent
    parent.mkdir(mode=0o700, exist_ok=True)
    return len(os.fsencode(address)) <= MAX_ADDRESS and is_private(str(parent))


def start(address: str, env: Mapping[str, str], module: str, *args: str) -> bool:
    """Start `module`, and say so, unless it is starting or running. A suspended one is replaced."""
    if not can_listen(address):
        return False
    with open(f"{address}.lock", "a+") as lock:
        if not take(lock.fileno()):
            listening = os.path.exists(address)
            if not (listening and _is_suspended(address) and _end(address, lock.fileno())):
                return False
        lock.truncate(0)
        # The process inherits the lock as its standard input.
        kept = {name: env[name] for name in INHERITED if name in env}
        lock.write(str(spawn(kept, module, *args, address, stdin=lock.fileno())))
    return True


def owns(address: str) -> bool:
    """In the resident: whether the lock that it holds, as standard input, still guards a socket."""
    return os.path.exists(address) and os.fstat(0).st_nlink > 0


def pid(address: str) -> int | None:
    holder = _holder(address)
    return holder[0] if holder else None


def stop(address: str) -> None:
    path = Path(f"{address}.lock")
    with suppress(FileNotFoundError):
        if is_private(str(path.parent)):
            with path.open() as lock:
                if not take(lock.fileno()):
                    _end(address, lock.fileno())
                # One that we can't see, in a container, leaves when its socket does.
                Path(address).unlink(missing_ok=True)
                path.unlink()


def stop_all(env: Mapping[str, str]) -> None:
    """End this user's hook workers and the model's process, of every install."""
    import shutil

    for address in addresses(env):
        stop(address)
        shutil.rmtree(f"{address}.stage", ignore_errors=True)  # Where a worker rehearses.


def addresses(env: Mapping[str, str]) -> list[str]:
    """Of this user's residents, of every install."""
    place = folder(env)
    if not (os.path.exists(place) and is_private(place)):
        return []
    return [str(lock.with_suffix("")) for lock in Path(place).glob("*.lock")]


def _holder(address: str) -> tuple[int, bool] | None:
    """The PID, if it really listens here, and whether it or its child is suspended."""
    import psutil

    with suppress(psutil.Error, ValueError, FileNotFoundError):
        process = psutil.Process(int(Path(f"{address}.lock").read_text()))
        words = process.cmdline()
        if words[-1:] == [address] and any(word.startswith("jouet.") for word in words):
            stopped = any(p.status() == "stopped" for p in (process, *process.children()))
            return process.pid, stopped
    return None


def _is_suspended(address: str) -> bool:
    holder = _holder(address)
    return holder is not None and holder[1]


def _end(address: str, lock: int) -> bool:
    """Kill the process, with its children, and take over its lock."""
    import signal

    holder = _holder(address)
    if holder is None:
        return False
    with suppress(ProcessLookupError):
        os.killpg(holder[0], signal.SIGKILL)
    return take(lock, EXIT_SECONDS)
