"""Find what a command line runs and which files it names, parsing it only in doubt."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from posixpath import join
from typing import NamedTuple

from jouet.sessions import call_categories
from jouet.sessions.call_categories import skimmed
from jouet.shell import programs
from jouet.shell.checks import check_kind
from jouet.shell.line import parse_cached
from jouet.shell.model import Command

PRELUDES = frozenset({"cd", "echo", "export", "set", "source", ".", "pwd", "printf", "mkdir"})
READERS = frozenset({"cat", "nl", "head", "tail", "less", "bat", "sed"})
# These are neither checks nor wrappers, and have no subcommands.
SIMPLE = (call_categories.SETTLED | READERS | PRELUDES | {"sort", "uniq", "cut", "tr", "true"}) - {
    "man"
}
BLOCKS = frozenset({"for", "case", "done", "fi", "esac"})
RUNS_ANOTHER = frozenset({"exec", "x", "dlx"})

_DISCARD = re.compile(r"\d?>&\d|\d?> ?/dev/null")
# Names without quotes (a lone `_`) or expansions, and flags whose values can only be counts.
_PLAIN_READ = re.compile(
    r"(?: +(?:-(?:[nc]|ba)?\d*|\+\d+|(?:/?(?!_+(?![^\W_]))[\w.~][\w.@-]*+(?<!_))++/?)(?!\S))*+ *"
)
_SED_PRINTS = re.compile(r" +-n +(?:_|[\d,]+p)(?!\S)")

File = tuple[str, bool]
"""A path, and whether the line changes it."""


class Sketch(NamedTuple):
    name: str
    """Its check, or else its first command that is no prelude. Empty if it has none to show."""
    files: Sequence[File]


def of(text: str) -> Sketch:
    parts = skimmed(text)
    if " -exec" not in text and not text.startswith("("):
        name, files = _skimmed_name(parts), _skimmed_files(parts)
        if name is not None and files is not None:
            return Sketch(name, files)
    commands = parse_cached(text).commands
    return Sketch(_main([*map(_named, commands)]), [*_files(commands)])


def _named(command: Command) -> tuple[str, bool]:
    """Its name, and whether it is a check. A shape leaves out a name that looks like a key."""
    known = command.program in command.shape
    name = " ".join((command.program, *command.subcommands)) if known else ""
    return name, check_kind(command) is not None


def _main(names: Sequence[tuple[str, bool]]) -> str:
    ranked = min(names, key=lambda one: (not one[1], one[0] in PRELUDES), default=None)
    return ranked[0] if ranked else ""


def _skimmed_name(parts: Sequence[tuple[str, str]]) -> str | None:
    names = []
    for program, rest in parts:
        if program in SIMPLE:
            names.append((program, False))
        elif program in BLOCKS or program == "_":
            return None
        elif program:
            gist = call_categories.gist(program, rest)
            commands = (
                parse_cached(gist).commands if call_categories.NAMES_PROGRAM.match(gist) else ()
            )
            if len(commands) != 1 or (gist != (program + rest).rstrip() and _unsure(commands[0])):
                return None
            names.append(_named(commands[0]))
    return _main(names)


def _unsure(opening: Command) -> bool:
    """Whether the words after its opening could make it another command."""
    if opening.subcommands:
        return opening.subcommands[-1] in RUNS_ANOTHER
    return bool(opening.wrappers) or programs.usage(opening.program) is not programs.UNKNOWN


def _skimmed_files(parts: Sequence[tuple[str, str]]) -> list[File] | None:
    files: list[File] = []
    folder: str | None = ""
    for place, (program, rest) in enumerate(parts):
        if ">" in rest and ">" in (rest := _DISCARD.sub("", rest)):
            return None
        if program in ("cd", "pushd"):
            plain = place == 0 and _PLAIN_READ.fullmatch(rest) and rest.startswith(" /")
            folder = rest.strip() if plain else None
        elif program in READERS:
            script = _SED_PRINTS.match(rest) if program == "sed" else None
            rest = rest[script.end() :] if script else rest
            if (program == "sed" and not script) or not _PLAIN_READ.fullmatch(rest):
                return None
            for name in filter(_is_file, rest.split()):
                if folder is None:
                    return None
                files.append((join(folder, name), False))
    return files


def _files(commands: Sequence[Command]) -> Iterator[File]:
    for command in commands:
        if command.directory is None:
            continue
        folder = "" if command.directory == "." else command.directory
        if command.program in READERS:
            edits = command.program == "sed" and call_categories.writes(command)
            yield from ((join(folder, name), edits) for name in _operands(command))
        for redirect in command.redirects:
            if redirect.operator in (">", ">>"):
                yield join(folder, redirect.target), True


def _operands(command: Command) -> list[str]:
    names = command.args
    if command.program == "sed" and not any(flag.name in ("-e", "-f") for flag in command.flags):
        names = names[1:]
    return [name for name in names if _is_file(name) and not {*name} & {*"$*`"}]


def _is_file(word: str) -> bool:
    return not word.startswith("-") and bool(word.strip("+0123456789"))
