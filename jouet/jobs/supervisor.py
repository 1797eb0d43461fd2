"""Run one job in its own process, log its output and record its end.

It reads an `Order` on stdin, so that no secret shows in its arguments. It answers by closing
stdout, having written there why the job could not start, if it could not.
"""

from __future__ import annotations

import os
import select
import signal
import subprocess
import sys
import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

import msgspec

from jouet.base import files, redact
from jouet.base.caller import Caller
from jouet.jobs import process_group, store
from jouet.jobs.store import Job

POLL_SECONDS = 0.1
LINGER_SECONDS = 1
CHUNK_BYTES = 1 << 20
SHELL_SIGNAL_BASE = 128
LEFTOVERS = b"jouet: the command has exited; stopping the processes that it left behind\n"


class Order(msgspec.Struct, frozen=True):
    """Names are bytes, because those from the system need not be UTF-8."""

    job: Job
    folder: bytes
    cwd: bytes
    argv: list[bytes]
    env: dict[bytes, bytes]


class Supervisor:
    def __init__(self, order: Order) -> None:
        self.folder = Path(os.fsdecode(order.folder))
        env = {os.fsdecode(name): os.fsdecode(value) for name, value in order.env.items()}
        self.caller = Caller(Path(os.fsdecode(order.cwd)), env, os.getpid())
        self.caller.serve()
        redact.configs()  # Read now, since the job may go on to change or remove them.
        self.log = store.Writer(self.folder, env)
        self.signalled = False
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            signal.signal(number, self._take_signal)
        # Our end for writing stays open, so a command that closes its own can't make us spin.
        self.output, pipe = os.pipe()
        self.command = subprocess.Popen(
            order.argv,
            cwd=order.cwd,
            env=order.env,
            stdin=subprocess.DEVNULL,
            stdout=pipe,
            stderr=pipe,
            process_group=0,
        )
        job = msgspec.structs.replace(
            order.job,
            pid=self.command.pid,
            supervisor_pid=os.getpid(),
            started_at=datetime.now(UTC),
        )
        try:
            files.replace(self.folder / store.RECORD, msgspec.json.encode(job))
        except OSError:
            process_group.end(self.command.pid, self._attend)
            raise

    def run(self) -> None:
        stopped = False
        while self.command.poll() is None and not (stopped := self._asked_to_stop()):
            self._attend(POLL_SECONDS)
        if stopped:
            process_group.end(self.command.pid, self._attend)
        elif not process_group.empties(self.command.pid, LINGER_SECONDS, self._attend):
            self.log.write(LEFTOVERS)
            process_group.end(self.command.pid, self._attend)
        # A command that we may not signal, such as sudo, is running for as long as it likes.
        while self.command.poll() is None:
            self._attend(POLL_SECONDS)
        self._attend(0)
        self.log.close()
        status = self.command.returncode
        exit_code = status if status >= 0 else SHELL_SIGNAL_BASE - status
        if not stopped and status >= 0:
            self._end_checks(exit_code)
        store.record_end(
            self.folder,
            "stopped" if stopped else "exited",
            exit_code,
            time.time(),
            self.log.unlogged,
        )

    def _end_checks(self, exit_code: int) -> None:
        """Record the result of a test, lint or build. No fault here may lose the job's own."""
        with suppress(Exception):
            if (waiting := self.folder / store.CHECKS).exists():
                from jouet.checks import runs

                # Others have worked on meanwhile, so a new file may not be the job's own output.
                runs.end(self.caller, waiting, exit_code, lambda _: None, late=True)

    def _attend(self, seconds: float) -> None:
        """Log what the job prints within `seconds`, and reap the command if it has exited."""
        if select.select([self.output], [], [], seconds)[0]:
            self.log.write(os.read(self.output, CHUNK_BYTES))
        else:
            self.log.pause()
        self.command.poll()

    def _asked_to_stop(self) -> bool:
        return self.signalled or os.path.exists(self.folder / store.STOP)

    def _take_signal(self, *_: object) -> None:
        self.signalled = True


def main() -> None:
    order = msgspec.msgpack.decode(sys.stdin.buffer.read(), type=Order)
    # With its parent gone, the supervisor is no descendant of the agent that asked for the job.
    if os.fork():
        os._exit(0)
    os.setsid()
    try:
        supervisor = Supervisor(order)
    except OSError as error:
        cause = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        os.write(sys.stdout.fileno(), os.fsencode(f"{cause}{error.strerror}"))
        return
    with open(os.devnull, "r+b") as nothing:
        for stream in (sys.stdin, sys.stdout, sys.stderr):
            os.dup2(nothing.fileno(), stream.fileno())
    with suppress(FileNotFoundError):  # The repository was deleted meanwhile.
        supervisor.run()


if __name__ == "__main__":
    main()
