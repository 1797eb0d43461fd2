"""The shell commands of past sessions, each parsed once."""

from __future__ import annotations

from functools import lru_cache

from jouet import shell
from jouet.shell.model import Line

REMEMBERED_LINES = 2048
LONGEST_REMEMBERED = 4096

_remembered = lru_cache(REMEMBERED_LINES)(shell.parse)


def parsed(text: str) -> Line:
    return _remembered(text) if len(text) <= LONGEST_REMEMBERED else shell.parse(text)
