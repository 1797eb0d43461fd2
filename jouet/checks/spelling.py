"""A check's own command, cut out of its line as it was written."""

from __future__ import annotations

import shlex
from collections.abc import Iterator

from jouet.shell import parse, treesitter
from jouet.shell.mask import Mask
from jouet.shell.model import Command, Line
from jouet.shell.syntax import Misread, Script, Simple, Unreadable


def spell(check: Command, line: Line) -> tuple[str, bool]:
    """Its text with its wrappers, and whether that text does all the changing of folders itself."""
    for text in _written(line):
        for inner in parse(text).commands if check.program in text else ():
            if _identity(inner) == _identity(check) and inner.directory in (".", check.directory):
                return text, inner.directory != "."
    variables = [f"{name}={shlex.quote(value)}" for name, value in check.assignments.items()]
    return " ".join([*variables, shlex.join(check.argv)]), False


def _identity(command: Command) -> object:
    return command.argv, command.wrappers, command.assignments


def _written(line: Line) -> Iterator[str]:
    try:
        script = treesitter.read(Mask(line.text, heredoc_body=False))
    except (Misread, Unreadable):
        return
    for simple in _simple_commands(script):
        yield " ".join(word.written for word in simple.words)


def _simple_commands(script: Script) -> Iterator[Simple]:
    for stage in (stage for pipeline in script for stage in pipeline.stages):
        bodies = [inner for word in stage.words for inner in word.substitutions]
        for body in bodies if isinstance(stage, Simple) else bodies + stage.parts:
            if not isinstance(body, str):
                yield from _simple_commands(body)
        if isinstance(stage, Simple):
            yield stage
