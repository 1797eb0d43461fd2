"""Whether this jouet has the command and the flags that a memory gives."""

from __future__ import annotations

import re
import shlex
from collections.abc import Callable, Mapping
from typing import NamedTuple

NAME = re.compile(r"[a-z][a-z-]*")
FLAG = re.compile(r"--[a-z][a-z-]*|-[A-Za-z]")
END = re.compile(r"--|[;&|<>()]+")


class Command(NamedTuple):
    flags: Mapping[str, bool]
    """Each flag, and whether it takes a value."""
    subcommands: Mapping[str, Callable[[], Command]]
    passes_on: bool = False
    """What follows its first argument belongs to something else."""


def lacking(jouet: Command, line: str) -> str | None:
    """`line` as far as the first command or flag that doesn't exist."""
    lexer = shlex.shlex(line, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = iter(list(lexer)[1:])
    except ValueError:
        return None
    command, path = jouet, "jouet"
    for word in words:
        flag, has_value, _ = word.partition("=")
        if END.fullmatch(word):
            break
        if FLAG.fullmatch(flag):
            if flag not in command.flags:
                return f"{path} {flag}"
            if command.flags[flag] and not has_value:
                next(words, None)
        elif command.passes_on:
            break
        elif command.subcommands:
            if not NAME.fullmatch(word):  # A placeholder, which could be any command.
                break
            path += f" {word}"
            if word not in command.subcommands:
                return path
            command = command.subcommands[word]()
    return None
