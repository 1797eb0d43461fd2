"""Add to a line the commands that its git aliases stand for."""

from __future__ import annotations

import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress

from jouet.base.caller import Caller
from jouet.shell.line import parse
from jouet.shell.model import Command, Line
from jouet.shell.working_directory import folder_of

MOST_NESTED = 8
MOST_LOOKUPS = 16
LOOKUP_SECONDS = 2


def expanded(line: Line, caller: Caller) -> Line:
    lookups = iter(range(MOST_LOOKUPS))

    def each(command: Command, depth: int) -> Iterator[Command]:
        yield command
        if may_be_alias(command) and depth < MOST_NESTED and next(lookups, None) is not None:
            for inner in _meaning(command, caller):
                yield from each(inner, depth + 1)

    return line._replace(commands=tuple(one for c in line.commands for one in each(c, 0)))


def may_be_alias(command: Command) -> bool:
    is_unknown = command.program == "git" and not command.subcommands and bool(command.args)
    return is_unknown and not command.elsewhere


def _meaning(command: Command, caller: Caller) -> Iterator[Command]:
    at = command.argv.index(command.args[0], 1)
    start, rest = command.argv[:at], command.argv[at + 1 :]
    settings = [
        word for name, value in command.flags if name == "-c" for word in (name, value or "")
    ]
    folder = folder_of(command._replace(options=command.flags), caller) or caller.cwd
    question = ["git", *settings, "config", "--get", f"alias.{command.args[0]}"]
    alias = ""
    with suppress(OSError, ValueError, subprocess.TimeoutExpired):
        done = subprocess.run(
            question, cwd=folder, env=caller.env, capture_output=True, timeout=LOOKUP_SECONDS
        )
        alias = done.stdout.decode(errors="replace").strip()
    text = alias[1:] if alias.startswith("!") else f"{shlex.join(start)} {alias}"
    for inner in parse(f"{text} {shlex.join(rest)}").commands if alias else ():
        yield inner._replace(
            assignments={**command.assignments, **inner.assignments},
            steps=command.steps + inner.steps,
            directory=command.directory if inner.directory == "." else None,
            from_alias=True,
        )
