"""Implement `jouet test`."""

from __future__ import annotations

import signal
import subprocess
import sys
import tempfile
from typing import IO, Annotated, Literal

from typer import Argument, Exit, Option

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.settings import CHECKS_OUTPUT, COMPRESS
from jouet.cli import here, output
from jouet.context.compression import outputs

MAX_COMPRESSED_BYTES = 16 << 20
SIGNALLED = 128

app = output.group()


@app.command(context_settings={"allow_interspersed_args": False})
def test(
    command: Annotated[
        list[str], Argument(metavar="-- COMMAND...", help="A program and its arguments.")
    ],
    level: Annotated[
        Literal["light", "medium", "strong"] | None,
        Option(help="Default: `compress.build_test_lint`, or else medium."),
    ] = None,
) -> None:
    """Run tests, a build or a linter, and print the failures and the summary. Exits as it does."""
    output.choose_format(sys.argv[: len(sys.argv) - len(command)])
    caller = here.caller(needs_settings=False)
    chosen = level or caller.settings[COMPRESS[CHECKS_OUTPUT]].replace("off", "medium")
    with tempfile.TemporaryFile() as printed:
        code = _run(caller, command, printed)
        printed.seek(0)
        data = printed.read(MAX_COMPRESSED_BYTES + 1)
        if len(data) > MAX_COMPRESSED_BYTES and not output.as_json:
            sys.stdout.buffer.write(data)
            sys.stdout.buffer.writelines(printed)
            raise Exit(code)
        text = (data + printed.read()).decode(errors="replace")
    if len(data) <= MAX_COMPRESSED_BYTES:
        text = outputs.compressed(caller, CHECKS_OUTPUT, chosen, text)
    if not output.as_json:
        sys.stdout.write(text)
    output.show({"exit_code": code, "output": text}, exit_code=code)


def _run(caller: Caller, command: list[str], printed: IO[bytes]) -> int:
    """Told to stop, this stops the command, so that what it has printed is still shown."""
    try:
        child = subprocess.Popen(command, env=caller.env, stdout=printed, stderr=printed)
    except FileNotFoundError:
        hint = "give the program and its arguments as separate words"
        raise NotFound(f"there is no program {command[0]}", hint=hint) from None
    except OSError as error:
        raise Precondition(f"{command[0]} can't be run: {error.strerror}") from None
    for stop in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(stop, lambda number, _: child.send_signal(number))
    code = child.wait()
    return code if code >= 0 else SIGNALLED - code
