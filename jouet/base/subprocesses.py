"""Run an outside program that may be missing, hang or print nonsense."""

from __future__ import annotations

import os
import re
import selectors
import shutil
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen, TimeoutExpired
from tempfile import TemporaryFile
from typing import TypeVar

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.own_processes import kill_group
from jouet.base.redact import redact
from jouet.base.text import printable, shorten

MAX_OUTPUT = 16 << 20
MAX_COMPLAINT = 200
READ_BYTES = 1 << 20  # All that a pipe can hold.
POLL_SECONDS = 0.05
SSH_SECONDS = 2

T = TypeVar("T")


class NoAnswer(Failed):
    """The program is missing, hung or printed something else than was asked for."""


class NotStarted(NoAnswer):
    """The program never ran."""


class TooSlow(NoAnswer):
    """The program was stopped at its deadline."""


class Refused(NoAnswer):
    """The program exited with an error."""


def installed(program: str, env: Mapping[str, str]) -> bool:
    return shutil.which(program, path=env.get("PATH", "")) is not None


class Output:
    """The end of what a program wrote to one stream, and how much it wrote in all."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept = bytearray()
        self.length = 0

    def add(self, data: bytes) -> None:
        self.length += len(data)
        self.kept += data
        del self.kept[: -self.limit]

    def whole(self, program: str) -> bytes:
        if self.length > self.limit:
            raise NoAnswer(f"{program} printed more than {self.limit >> 20} MiB")
        return bytes(self.kept)


def run(
    argv: Sequence[str],
    *,
    cwd: Path,
    env: Mapping[str, str],
    seconds: float,
    stdin: bytes = b"",
    limit: int = MAX_OUTPUT,
    end_group: Callable[[int], None] | None = None,
) -> tuple[int, Output, Output]:
    """Run a program in a session of its own. Return its exit code, stdout and stderr.

    Its process group is killed if it doesn't finish. Given `end_group`, that ends it in any case.
    """
    out, err = Output(limit), Output(limit)
    with TemporaryFile() as given:  # Unlike a pipe, it can't block us if the program never reads.
        given.write(stdin)
        given.seek(0)
        try:
            process = Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=given,
                stdout=PIPE,
                stderr=PIPE,
                start_new_session=True,
            )
        except OSError as error:
            raise NotStarted(f"can't run {argv[0]}: {error.strerror}") from error
    with process:
        try:
            _collect(process, out, err, seconds)
        except TimeoutExpired:
            raise TooSlow(f"{argv[0]} gave no answer in {seconds:g} s") from None
        finally:
            if end_group or process.returncode is None:
                (end_group or kill_group)(process.pid)
    return process.returncode, out, err


def _collect(process: Popen[bytes], out: Output, err: Output, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as pipes:
        for pipe, output in ((process.stdout, out), (process.stderr, err)):
            assert pipe
            pipes.register(pipe, selectors.EVENT_READ, output)
        # What the program leaves behind may hold a pipe open, so its exit ends the reading too.
        exited = False
        while pipes.get_map() and not exited:
            exited = process.poll() is not None
            if not exited and time.monotonic() > deadline:
                raise TimeoutExpired(process.args, seconds)
            for key, _ in pipes.select(0 if exited else POLL_SECONDS):
                if data := os.read(key.fd, READ_BYTES):
                    key.data.add(data)
                else:
                    pipes.unregister(key.fileobj)
    process.wait(max(deadline - time.monotonic(), 0))


def ask(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: float) -> bytes:
    """Return what a program prints, if it succeeds."""
    name = f"`{' '.join(argv)}`"
    try:
        code, out, err = run(argv, cwd=cwd, env=env, seconds=seconds)
    except TooSlow:
        raise TooSlow(f"{name} gave no answer in {seconds:g} s") from None
    if code:
        said = " ".join(err.kept[:4096].decode(errors="replace").split())
        said = shorten(printable(redact(said)), MAX_COMPLAINT)
        raise Refused(f"{name} exited {code}{said and ': '}{said}")
    return out.whole(name)


def ask_json(
    argv: Sequence[str], answer: type[T], *, cwd: Path, env: Mapping[str, str], seconds: float
) -> T:
    try:
        return msgspec.json.decode(ask(argv, cwd=cwd, env=env, seconds=seconds), type=answer)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise NoAnswer(f"`{' '.join(argv)}` printed unexpected output: {error}") from error


def host_behind(alias: str, caller: Caller) -> str:
    """The `HostName` that `~/.ssh/config` gives `alias`. This connects to nothing."""
    config = caller.places.home / ".ssh/config"
    if config.is_file():
        argv = ["ssh", "-G", "-F", str(config), alias]
        with suppress(NoAnswer):
            said = ask(argv, cwd=caller.cwd, env=caller.env, seconds=SSH_SECONDS)
            if found := re.search(rb"(?m)^hostname (\S+)", said):
                return os.fsdecode(found[1]).lower()
    return alias
