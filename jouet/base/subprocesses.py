"""Run an outside program that may be missing, hang or print nonsense."""

from __future__ import annotations

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.redact import redact
from jouet.base.text import printable, shorten

MAX_OUTPUT = 16 << 20
MAX_COMPLAINT = 200

T = TypeVar("T")


class NoAnswer(Failed):
    """The program is missing, hung or printed something else than was asked for."""


class Refused(NoAnswer):
    """The program exited with an error."""


def installed(program: str, env: Mapping[str, str]) -> bool:
    return shutil.which(program, path=env.get("PATH", "")) is not None


def ask(argv: Sequence[str], *, cwd: Path, env: Mapping[str, str], seconds: float) -> bytes:
    name = f"`{' '.join(argv)}`"
    # Files, not pipes: a daemon that the program starts would hold a pipe open.
    with tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        try:
            process = subprocess.Popen(
                argv,
                cwd=cwd,
                env=env,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except OSError as error:
            raise NoAnswer(f"can't run {argv[0]}: {error.strerror}") from error
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise NoAnswer(f"{name} gave no answer in {seconds:g} s") from None
        finally:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        if process.returncode:
            said = " ".join(os.pread(err.fileno(), 4096, 0).decode(errors="replace").split())
            said = shorten(printable(redact(said)), MAX_COMPLAINT)
            raise Refused(f"{name} exited {process.returncode}{said and ': '}{said}")
        if os.fstat(out.fileno()).st_size > MAX_OUTPUT:
            raise NoAnswer(f"{name} printed more than {MAX_OUTPUT >> 20} MiB")
        out.seek(0)
        return out.read()


def ask_json(
    argv: Sequence[str], answer: type[T], *, cwd: Path, env: Mapping[str, str], seconds: float
) -> T:
    try:
        return msgspec.json.decode(ask(argv, cwd=cwd, env=env, seconds=seconds), type=answer)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise NoAnswer(f"`{' '.join(argv)}` printed unexpected output: {error}") from error


SECONDS = 2


def host_behind(alias: str, caller: Caller) -> str:
    """The `HostName` that `~/.ssh/config` gives `alias`. This connects to nothing."""
    config = caller.places.home / ".ssh/config"
    if config.is_file():
        argv = ["ssh", "-G", "-F", str(config), alias]
        with suppress(NoAnswer):
            said = ask(argv, cwd=caller.cwd, env=caller.env, seconds=SECONDS)
            if found := re.search(rb"(?m)^hostname (\S+)", said):
                return os.fsdecode(found[1]).lower()
    return alias
