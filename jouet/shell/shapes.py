"""Define the placeholders of a command's shape, and what is safe to show in one."""

from __future__ import annotations

import re

from jouet.base.redact import patterns

ARG = "<arg>"
ARGS = "<arg>…"
COUNT = "-<n>"
ASSIGNMENT = f"{ARG}={ARG}"
UNPARSED = "<unparsed>"

MAX_NAME = 40
MAX_DIGITS = 4
"""A longer name, or one with more digits, is more likely a key or an id."""
SHORTEST_TOKEN = 20

_PROGRAM = re.compile(r"[A-Za-z_0-9][A-Za-z_0-9.+-]*|[.:\[]")
_FLAG = re.compile(r"--?[a-zA-Z][a-z0-9]*+(?:[-.][a-z0-9]++|[A-Z][a-z]++)*+")
_GLUED = re.compile(rf"(?<!\S)(-[A-Za-z0-9]+){ARG}")
_LOWER_CASE_FLAG = re.compile(r"--?[a-z]++(?:[-.][a-z]++)*+")


def program(name: str) -> str:
    return name if _PROGRAM.fullmatch(name) and _is_modest(name) else ARG


def is_flag_name(name: str) -> bool:
    return _FLAG.fullmatch(name) is not None and _is_modest(name)


def is_plain_flag_name(name: str) -> bool:
    return _LOWER_CASE_FLAG.fullmatch(name) is not None


def redirect(operator: str, target: str) -> str:
    if operator.endswith("&") and len(target) == 1 and target in "0123456789-":
        return operator + target
    return f"{operator} {ARG}"


def replayable(shape: str) -> str:
    """A command line of this shape, with ARG for each value and 1 for a count."""
    # Without the `=`, the letters of ARG would be read as more flags.
    shape = _GLUED.sub(r"\1=ARG", shape)
    return shape.replace(ARGS, "ARG").replace(ARG, "ARG").replace(COUNT, "-1").replace(UNPARSED, "")


def _is_modest(name: str) -> bool:
    if len(name) > MAX_NAME or sum(map(str.isdigit, name)) > MAX_DIGITS:
        return False
    return len(name) < SHORTEST_TOKEN or patterns.hide(name) == name
