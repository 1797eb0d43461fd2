"""Run jouet's own code with a time limit, or in another process: detached or forked."""

from __future__ import annotations

import marshal
import os
import select
import signal
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any


def spawn(
    env: Mapping[str, str],
    module: str,
    *args: str,
    stdin: int | None = None,
    keep: Sequence[int] = (),
) -> int:
    """Start `module` in a session of its own, with none of our pipes, and return its PID.

    It inherits the descriptors in `keep`. `os.posix_spawn` would spare the import, but
    conda's Python lacks its `setsid`.
    """
    from subprocess import DEVNULL, Popen

    return Popen(
        [sys.executable, "-EP", "-m", module, *args],
        env=env,
        stdin=DEVNULL if stdin is None else stdin,
        stdout=DEVNULL,
        stderr=DEVNULL,
        pass_fds=keep,
        start_new_session=True,
    ).pid


def stop_as_if_interrupted() -> None:
    """Unwind when told to stop. Only that ends a child which has a session of its own."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)


def fork(work: Callable[[], object], processor_seconds: float = 0) -> int:
    """Do `work` in a child that leads a process group, and return its PID, for `reap`.

    Given `processor_seconds`, SIGPROF ends the child after that long, even inside C code.
    """
    if pid := os.fork():
        with suppress(OSError):  # The child does the same, and either may be first.
            os.setpgid(pid, pid)
        return pid
    try:
        os.setpgid(0, 0)
        timers = {signal.SIGPROF, signal.SIGALRM}
        for timer in timers:
            signal.signal(timer, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, timers)
        signal.setitimer(signal.ITIMER_PROF, processor_seconds)
        work()
    finally:
        os._exit(0)


def kill_group(pid: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)


def reap(pid: int) -> int:
    """End a forked child and all that it started. Return its exit code, or minus its signal."""
    kill_group(pid)
    with suppress(ChildProcessError):
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    return 0


def forked_result(work: Callable[[], Any], seconds: float, processor_seconds: float = 0) -> Any:
    """Return the plain data that `work` returns in a forked child, or None if the child dies.

    Raises `TimeoutError` after `seconds`.
    """
    reader, writer = os.pipe()

    def answer() -> None:
        # The parent stops waiting first. This ends a child whose parent is gone.
        signal.setitimer(signal.ITIMER_REAL, seconds + 1)
        with open(writer, "wb") as reply:
            reply.write(marshal.dumps(work()))

    with open(reader, "rb", buffering=0) as pipe:
        try:
            pid = fork(answer, processor_seconds)
        finally:
            os.close(writer)
        try:
            waiting = select.poll()
            waiting.register(pipe, select.POLLIN)
            if not waiting.poll(seconds * 1000):
                raise TimeoutError
            reply = pipe.read()
        finally:
            reap(pid)
    return marshal.loads(reply) if reply else None


class OutOfTime(BaseException):
    """No handler of ordinary errors may swallow this."""


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Interrupt jouet's own work, and end the git that it waits for, after this much wall time."""

    def give_up(*_: object) -> None:
        raise OutOfTime

    handler = signal.signal(signal.SIGALRM, give_up)
    left, _ = signal.setitimer(signal.ITIMER_REAL, max(seconds, 1e-6))
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, left)
        signal.signal(signal.SIGALRM, handler)
