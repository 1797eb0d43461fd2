"""Look up a program's subcommands and flags. Two .txt files hold the table."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache

from jouet.base import user_wrappers
from jouet.base.user_wrappers import UserWrapper

Named = tuple[UserWrapper, ...]
INSTALLED_BY_VERSION = frozenset(
    ("bundle", "gem", "lua", "perl", "php", "pip", "pypy", "python", "rake", "ruby")
)


class Usage:
    """How a program, or one of its subcommands, reads its words."""

    def __init__(self, row: str, parent: Usage | None = None) -> None:
        words = row.split()
        self.traits = {word[1:] for word in words if word[0] == "%"}
        self.subcommands = {word for word in words if word[0] not in "-%@"}
        marks = (word[1:].partition("=") for word in words if word[0] == "@")
        self.wrapper = {name: tuple(filter(None, rest.split(","))) for name, _, rest in marks}
        """How it runs another command, if it does. wrappers.txt explains the keys."""
        self.flags = {word.rstrip("=?") for word in words if word[0] == "-"}
        self.takes_value = {word[:-1] for word in words if word[-1] == "="}
        self.may_take_value = {word[:-1] for word in words if word[-1] == "?"}
        if parent:
            self.traits |= parent.traits
            if "git" not in self.traits:
                self.takes_value |= parent.takes_value - self.flags

    def full_name(self, name: str) -> str:
        """git accepts any start of a long flag that fits only one."""
        if "git" not in self.traits or name in self.flags:
            return name
        names = self.flags | {f"--no-{flag[2:]}" for flag in self.flags if flag[:2] == "--"}
        fits = [flag for flag in names if flag.startswith(name) and flag[:8] != "--no-no-"]
        return fits[0] if len(fits) == 1 else name


UNKNOWN = Usage("%unknown")


def usage(program: str) -> Usage:
    name = "python" if is_python(program) else unversioned(program)
    known = name in _rows(user_wrappers.current()) and " " not in name
    return subcommand_usage((name,)) if known else UNKNOWN


def subcommand_usage(path: tuple[str, ...]) -> Usage:
    return _usage(path, user_wrappers.current())


@cache
def _usage(path: tuple[str, ...], named: Named) -> Usage:
    parent = _usage(path[:-1], named) if len(path) > 1 else None
    return Usage(_rows(named).get(" ".join(path), ""), parent)


@cache
def _rows(named: Named) -> dict[str, str]:
    rows = dict(_built_in_rows())
    for wrapper in named:
        for name, row in _rows_of(wrapper, rows):
            rows[name] = f"{rows.get(name, '')} {row}"
    return rows


@cache
def _built_in_rows() -> dict[str, str]:
    rows: dict[str, str] = {}
    for table in ("programs.txt", "wrappers.txt"):
        with open(os.path.join(os.path.dirname(__file__), table), encoding="utf-8") as file:
            lines = file.read().replace("\n ", " ").splitlines()
        for names, _, row in (line.partition(":") for line in lines if line and line[0] != "#"):
            for name in names.split(", "):
                rows[name] = rows.get(name, "") + row
    return rows


def _rows_of(wrapper: UserWrapper, rows: dict[str, str]) -> Iterator[tuple[str, str]]:
    words, name = wrapper.words, " ".join(wrapper.words)
    if words[0] not in rows:
        yield words[0], "%unknown"
    for end in range(1, len(words)):
        yield " ".join(words[:end]), words[end]
    yield words[0], " ".join(f"{flag}=" for flag in wrapper.value_flags)
    if "@" not in rows.get(name, ""):
        where = "@after=--" if wrapper.after_dashes else f"@command @operands={wrapper.operands}"
        # Nothing says that it passes on the command's exit status.
        yield name, f"{where} @joined @status=lost"


def is_known_flag(name: str) -> bool:
    """Tell whether any program in the table has this flag."""
    return name in _all_flags()


@cache
def _all_flags() -> set[str]:
    return Usage(" ".join(_built_in_rows().values())).flags


def unversioned(program: str) -> str:
    """`pip` for `pip3` or `pip3.12`. In other names, such as `base64`, a number is no version."""
    name = program.rstrip("0123456789.").removesuffix("-")
    return name if name in INSTALLED_BY_VERSION else program


def is_python(program: str) -> bool:
    return unversioned(program) in ("python", "pypy")
