"""Diffs for people to read. They are never applied, so they can leave secrets out."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from jouet.redact import redact
from jouet.text import diff, unicode

HIDDEN = "…"
# The strings, comments and long numbers of JSON and of TOML.
LITERAL = re.compile(
    r"""(?P<string> "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*' )
        (?P<key> [ \t]*[:=] )?
      | (?P<comment> \#|// ) [^\r\n]* | (?P<block> /\* ) .*? \*/ | \b\d{4,}\b""",
    re.VERBOSE | re.DOTALL,
)


def unified(path: Path, old: str | None, new: str | None) -> str:
    was, now = ("/dev/null" if text is None else unicode(path) for text in (old, new))
    return diff(_lines(old), _lines(new), was, now)


def masked(settings: str, ours: Collection[str]) -> str:
    """A settings file with its keys, and no value or comment but `ours`.

    No pattern knows every secret, and any value beside our change may be one.
    """

    def mask(literal: re.Match[str]) -> str:
        if literal["key"] or (literal["string"] and literal["string"][1:-1] in ours):
            return literal[0]
        mark = literal["comment"] or literal["block"]
        shown = f"{mark} {HIDDEN}" if mark else f'"{HIDDEN}"' if literal["string"] else HIDDEN
        return shown + "\n" * literal[0].count("\n")

    return LITERAL.sub(mask, settings)


def _lines(text: str | None) -> list[str]:
    return redact((text or "").removeprefix("\ufeff")).splitlines()
