"""Tell whether a command line may change files, and which ones it names."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.shell import effects, paths
from jouet.shell.model import Command, Line

MOST_MATCHES = 2000
READERS = effects.names(
    "cat bat head tail less more nl tac od hexdump strings cut paste column diff cmp rev fold tr "
    "grep egrep fgrep rg ag ack jq ls tree pwd cd pushd popd echo printf wc stat file du df which "
    "type test [ [[ true false : sleep date basename dirname realpath readlink whoami id uname ps "
    "printenv export set unset read exit seq md5sum sha1sum sha256sum shasum comm sort uniq awk "
    "sed find mkdir"
)
"""These change no file, other than by a redirection or one of the `WRITING_WORDS`."""
WRITING_WORDS = {
    "find": ("-exec", "-ok", "-delete", "-fprint", "-fls"),
    "sort": ("-o", "--output"),
    "awk": ("-i",),
    "sed": ("-i", "--in-place"),
    "git": ("--output",),
}
GIT_READERS = effects.names(
    "status diff log show blame grep ls-files ls-tree ls-remote rev-parse rev-list cat-file "
    "describe shortlog merge-base check-ignore branch tag remote config fetch push reflog"
)
NAMERS = effects.names("rm unlink mv cp ln tee touch truncate chmod sed")
"""These change only the files that they name."""


class Writes(NamedTuple):
    named: tuple[str, ...] = ()
    """The absolute paths of the files and folders that it changes by name."""
    anywhere_in: tuple[str, ...] = ()
    """The folders in which it runs a program that may change any file."""
    runs_git: bool = False
    outlives_call: bool = False


def of_line(line: Line, caller: Caller) -> Writes:
    here = str(caller.cwd)
    named: list[str] = []
    folders = [here] if line.unparsed else []
    runs_git = False
    for command in line.commands:
        is_known = _only_reads(command) or _names_all(command)
        for word in _words(command, line):
            for path in paths.resolve(word, command, caller):
                is_guess = path is None or ("*" in path and ("$" in word or "`" in word))
                is_known &= not is_guess
                named += _matches(path) if path else ()
        if not is_known:
            folders += (here, *filter(None, paths.folders(command, caller)))
            runs_git |= command.program == "git"
    in_background = any(command.background for command in line.commands)
    return Writes(
        tuple(dict.fromkeys(named)), tuple(dict.fromkeys(folders)), runs_git, in_background
    )


def _only_reads(command: Command) -> bool:
    program = command.program
    if any(word.startswith(WRITING_WORDS.get(program, ())) for word in command.argv):
        return False
    if program == "git":
        return not GIT_READERS.isdisjoint(command.subcommands[:1])
    if program == "awk":
        return not any(">" in word or "system" in word for word in command.args)
    if program == "sed":
        return not any(flag.name == "-i" for flag in command.flags)
    return not program or program in READERS


def _names_all(command: Command) -> bool:
    """A backup's suffix or a target folder in a flag makes names that no argument has."""
    flags = (word for word in command.argv if word.startswith("-"))
    other_names = ("-t", "--target", "-b", "--backup", "--in-place=", "-i.", "-i~", "-i_")
    if "xargs" in command.wrappers or any(flag.startswith(other_names) for flag in flags):
        return False
    return command.program in NAMERS


def _words(command: Command, line: Line) -> Iterator[str]:
    yield from effects.written(command, line.commands)
    if command.program == "mv":
        yield from (f"{command.args[-1]}/{os.path.basename(word)}" for word in command.args[:-1])


def _matches(path: str) -> list[str]:
    found = islice(glob.iglob(path), MOST_MATCHES) if glob.has_magic(path) else ()
    return [path, *found]
