"""What is known of each program's subcommands and flags. programs.txt holds the table."""

from __future__ import annotations

import os
from functools import cache


class Usage:
    """How a program, or one of its subcommands, reads its words."""

    def __init__(self, row: str, parent: Usage | None = None) -> None:
        words = row.split()
        self.traits = {word[1:] for word in words if word[0] == "%"}
        self.subcommands = {word for word in words if word[0] not in "-%"}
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


@cache
def _rows() -> dict[str, str]:
    with open(os.path.join(os.path.dirname(__file__), "programs.txt"), encoding="utf-8") as file:
        lines = file.read().replace("\n ", " ").splitlines()
    rows: dict[str, str] = {}
    for names, _, row in (line.partition(":") for line in lines if line and line[0] != "#"):
        for name in names.split(", "):
            rows[name] = rows.get(name, "") + row
    return rows


def usage(program: str) -> Usage:
    name = "python" if is_python(program) else program
    return subcommand_usage((name,)) if name in _rows() and " " not in name else UNKNOWN


@cache
def subcommand_usage(path: tuple[str, ...]) -> Usage:
    parent = subcommand_usage(path[:-1]) if len(path) > 1 else None
    return Usage(_rows().get(" ".join(path), ""), parent)


def is_known_flag(name: str) -> bool:
    """Tell whether any program in the table has this flag."""
    return name in _all_flags()


@cache
def _all_flags() -> set[str]:
    return Usage(" ".join(_rows().values())).flags


def is_python(program: str) -> bool:
    return program.rstrip("0123456789.") in ("python", "pypy")
