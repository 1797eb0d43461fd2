"""Parse the shell commands of past sessions, or skim them where parsing costs too much."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache

from jouet import shell
from jouet.shell.model import Line

REMEMBERED_LINES = 2048
REMEMBERED_SKIMS = 512
LONGEST_REMEMBERED = 4096

# Whatever is left open runs to the end, so that no text is searched twice.
HEREDOC = re.compile(r"""(?<!<)<<-? ?['"\\]?(\w+)['"]?(.*)(?:\n(?!\t*\1$).*)*+(?:\n.*)?""", re.M)
QUOTED = re.compile(r"""'[^']*+'?|"(?:[^"\\]++|\\.)*+"?|\\.|\#(?<!\S\#)[^\n]*+""", re.S)
SIMPLE_COMMAND = re.compile(
    r"""(?=.) [\s|&;()`]*+
    (?: (?:do|then|else|elif|if|while|until|!|\{|env(?!\ -)) (?!\S) [ \t]*+
      | \w++=[^\s|&;()`]*+ [ \t]*+ )*+
    ( [^\s|&;()`]*+ ) ( (?: [^|&;()`\n>]++ | >&? )*+ )""",
    re.X,
)

_remembered = lru_cache(REMEMBERED_LINES)(shell.parse)


def parsed(text: str) -> Line:
    return _remembered(text) if len(text) <= LONGEST_REMEMBERED else shell.parse(text)


def skimmed(text: str) -> Sequence[tuple[str, str]]:
    """Each simple command's first word and the rest, with `_` for whatever is quoted.

    A bare assignment has no first word. This is fit for statistics, and never for a verdict.
    """
    return _skims(text) if len(text) <= LONGEST_REMEMBERED else _skim(text)


def _skim(text: str) -> Sequence[tuple[str, str]]:
    if "<<" in text:
        text = HEREDOC.sub(r"\2", text)
    return SIMPLE_COMMAND.findall(QUOTED.sub("_", text.replace("\\\n", " ")))


_skims = lru_cache(REMEMBERED_SKIMS)(_skim)
