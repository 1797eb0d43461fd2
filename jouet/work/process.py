"""Running the program that reaches a model, so that nothing it starts outlives the call."""

from __future__ import annotations

import os
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from jouet.tools import MAX_OUTPUT, NoAnswer


class NotStarted(NoAnswer):
    """The program never ran, so it spent nothing."""


def run(
    argv: Sequence[str], prompt: str, *, cwd: Path, env: Mapping[str, str], seconds: float
) -> subprocess.CompletedProcess[str]:
    # Files, not pipes: a program that never reads, or a child that holds a pipe, can't block us.
    with TemporaryFile() as given, TemporaryFile() as out, TemporaryFile() as err:
        given.write(prompt.encode(errors="replace"))
        given.seek(0)
        try:
            process = subprocess.Popen(
                argv, cwd=cwd, env=env, stdin=given, stdout=out, stderr=err, start_new_session=True
            )
        except OSError as error:
            raise NotStarted(f"can't run {argv[0]}: {error.strerror}") from error
        try:
            code = process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"{argv[0]} gave no answer in {seconds:g} s") from None
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        printed = []
        for file in (out, err):
            if file.seek(0, os.SEEK_END) > MAX_OUTPUT:
                raise NoAnswer(f"{argv[0]} printed more than {MAX_OUTPUT >> 20} MiB")
            file.seek(0)
            printed.append(file.read().decode("utf-8-sig", errors="replace"))
    return subprocess.CompletedProcess(argv, code, *printed)


def stop_as_if_interrupted() -> None:
    """The agent has a session of its own, so only unwinding ends it when we are told to stop."""
    for stop in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(stop) is not signal.SIG_IGN:
            signal.signal(stop, signal.default_int_handler)
