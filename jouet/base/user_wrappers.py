"""Hold the wrapper commands that the user names in the setting `shell.wrappers`.

They hold for the whole process, because commands are parsed in many places that have no caller.
That is safe for this one setting: no repository can set it, so it is the same in every folder.
"""

from __future__ import annotations

from collections.abc import Iterable
from itertools import takewhile
from typing import NamedTuple


class UserWrapper(NamedTuple):
    words: tuple[str, ...]
    """Its program and subcommands."""
    value_flags: tuple[str, ...]
    operands: int
    """How many words of its own stand before the command."""
    after_dashes: bool
    """The command is whatever follows `--`."""


_current: tuple[UserWrapper, ...] = ()


def parse(entry: str) -> UserWrapper | None:
    """Read an entry such as `corp exec --profile *`. Returns None if it has another form."""
    path, *rest = entry.split() or [""]
    words = tuple(takewhile(_is_name, [path.rpartition("/")[2], *rest]))
    rest = rest[len(words) - 1 :]
    flags = tuple(word.rstrip("=") for word in rest if word[0] == "-" and word.strip("-="))
    if not words or len(flags) + rest.count("*") + rest.count("--") != len(rest):
        return None
    return UserWrapper(words, flags, rest.count("*"), "--" in rest)


def use(entries: Iterable[str]) -> None:
    global _current
    _current = tuple(filter(None, map(parse, entries)))


def restore(wrappers: tuple[UserWrapper, ...]) -> None:
    """Take over what `current` gave in the process that started this one."""
    global _current
    _current = wrappers


def current() -> tuple[UserWrapper, ...]:
    return _current


def _is_name(word: str) -> bool:
    return word[:1] not in ("", "-") and all(char.isalnum() or char in "._+:-" for char in word)
