"""Shorten a command's output, at one of three levels.

`light` removes only what a terminal wouldn't show, and counts repeated lines. `medium` and `strong`
are for tests, builds and linters. They judge each line by its look, and know no tool by name.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import Literal, NamedTuple

from jouet.base.text import count, shorten

ESCAPE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([A-Z])")
FEWEST_REPEATS = 3
SHORTEST_CUT = 2000
DETAIL_CHARACTERS = {"medium": 800, "strong": 0}
"""How much is kept whole from the first failure on."""
LAST_LINES = 3
LONGEST_MESSAGE = 200
LONGEST_JUDGED = 2000

PASSING = re.compile(
    r"""\s*+(?: ===\ (?:RUN|PAUSE|CONT|NAME) | ---\ (?:PASS|SKIP) | PASS\b | ok\s | [✓✔√○]
        | \?\s.*\[no\ test\ files\] | (?:Compiling|Checking|Download(?:ing|ed)|Fresh)\s
        | test\ .*\ \.\.\.\ (?:ok|ignored) | \S++\ [.sxXFE]++\s++\[\ *\d+%\]$
        | [.sxXFE]++\s++\[\ *\d+%\]$ | \S+::.*\ (?:PASSED|SKIPPED|XFAIL)\b )""",
    re.X,
)
NAME = re.compile(
    r"""\s*+(?: (?:FAILED|FAIL|ERROR)\b | ---\ FAIL | [●✕✗✖\u00d7] | not\ ok\b | _+\ \S.*\ _+$
        | ----\ \S+\ stdout | \d+\)\ \S | \S.*\ (?:FAILED|ERROR)(?:\s++\[\ *\d+%\])?$ )""",
    re.X,
)
SUMMARY = re.compile(
    r"""\b\d+\ (?:passed|failed|passing|failing|errors?|warnings?|problems?|issues?)\b
        | ^Ran\ \d+\ | ^(?:exit\ status|make.*\*\*\*|error:\ could\ not|error:\ test\ failed)""",
    re.X,
)
MESSAGE = re.compile(
    r"""\s*+(?: E\ {3}\S | (?i:error|fatal|panic|warning)\b | [\w.]*(?:Error|Exception)\b
        | (?:Expected|Received)\b | assertion\b | (?:left|right): )""",
    re.X,
)
LOCATION = re.compile(
    r"""(?<![\w./@~\\+\[\]-]) (?: [\w./@~\\+\[\]-]++ (?<=[A-Za-z])
        (?: :\d++(?::\d++)? | \(\d++,\d++\) | ",\ line\ \d++ ) )""",
    re.X,
)
IN_A_LIBRARY = re.compile(r"node_modules/|site-packages/|/rustc/|node:|/src/(?:runtime|testing)/")
IS_A_FRAME = re.compile(r"""\s++(?:at\ |File\ "|/)""")
AFTER_A_LOCATION = re.compile(r":?\s++(?:- )?(\S.*)")

Kind = Literal["passing", "name", "summary", "location", "message", "detail"]


class Shortened(NamedTuple):
    text: str
    left_out: str = ""
    """It is empty if nothing was lost."""


def compress(output: str, level: str) -> Shortened:
    text = "\n".join(_without_repeats(_as_shown(output)))
    if level not in DETAIL_CHARACTERS or len(text) < SHORTEST_CUT:
        return Shortened(text)
    lines = text.rstrip("\n").split("\n")
    kinds = list(map(_kind, lines))
    if set(kinds) <= {"detail", "message"}:
        return Shortened(text)  # This is no report that jouet can read.
    return _Cut(DETAIL_CHARACTERS[level], keeps_messages=level == "medium").of(lines, kinds)


def _as_shown(output: str) -> Iterator[str]:
    """A progress bar redraws its line. Any other text before a carriage return stays."""
    for line in ESCAPE.sub("", output).split("\n"):
        if "\r" in line[:-1]:
            frames = filter(str.strip, line.split("\r"))
            alike = groupby(frames, lambda frame: re.sub(r"[\W\d_]+", "", frame))
            line = "\n".join([*same][-1] for _, same in alike)
        yield line


def _without_repeats(lines: Iterator[str]) -> Iterator[str]:
    for line, same in groupby(lines):
        times = sum(1 for _ in same)
        note = f"[the line above, {times - 1} more times]"
        if times >= FEWEST_REPEATS and (times - 1) * (len(line) + 1) > len(note):
            yield from (line, note)
        else:
            yield from [line] * times


def _kind(line: str) -> Kind:
    line = line[:LONGEST_JUDGED].rstrip()
    if PASSING.match(line):
        return "passing"
    if NAME.match(line) and line.strip("_ "):
        return "name"
    if _location(line) and not (IN_A_LIBRARY.search(line) and IS_A_FRAME.match(line)):
        return "location"
    if SUMMARY.search(line):
        return "summary"
    return "message" if MESSAGE.match(line) else "detail"


def _location(line: str) -> re.Match[str] | None:
    """Find a file's name with a line number. A host with its port passes for one too."""
    found = LOCATION.finditer(line, 0, LONGEST_JUDGED)
    return next((one for one in found if re.search(r"[./]|file:", one[0])), None)


class _Cut:
    def __init__(self, detail: int, *, keeps_messages: bool) -> None:
        self.detail, self.keeps_messages = detail, keeps_messages
        self.kept: list[str] = []
        self.left_out = Counter[str]()
        self.said: set[str] = set()
        self.places: dict[str, list[str]] = {}
        """The locations of the errors that are listed together, by their message."""

    def of(self, lines: list[str], kinds: list[Kind]) -> Shortened:
        ending = len(lines) - LAST_LINES
        has_failed = False
        for line, kind in zip(lines[:ending], kinds, strict=False):
            has_failed |= kind in ("name", "location", "message")
            if kind == "passing":
                self.left_out["of passes and progress"] += 1
            elif has_failed and self.detail > 0 and len(line) < LONGEST_JUDGED:
                self.detail -= len(line) + 1
                self.kept.append(line)
            else:
                self._take(line, kind)
        self._list_places()
        text = "\n".join([*self.kept, *lines[max(ending, 0) :]]) + "\n"
        parts = [f"{count(number, 'line')} {what}" for what, number in self.left_out.items()]
        return Shortened(text, " and ".join(parts))

    def _take(self, line: str, kind: Kind) -> None:
        brief = re.sub(r"([_=-])\1{3,}", r"\1\1\1", line.strip())
        place = _location(brief) if kind == "location" else None
        if place and place.start() == 0 and (said := AFTER_A_LOCATION.match(brief, place.end())):
            # Without the names that it quotes, a message is the same for many errors.
            general = shorten(re.sub(r"""(['"`]).*?\1|\b\d+\b""", "…", said[1]), LONGEST_MESSAGE)
            self.places.setdefault(general if self.keeps_messages else "", []).append(place[0])
            self.left_out["of messages, in part"] += 1
        elif kind in ("name", "summary", "location") and (kind != "name" or brief not in self.said):
            self.kept.append(brief)
            self.said.add(brief)
        elif kind == "message" and self.keeps_messages and brief not in self.said:
            self.kept.append(shorten(brief, LONGEST_MESSAGE))
            self.said.add(brief)
        else:
            self.left_out["of detail"] += 1

    def _list_places(self) -> None:
        for message, places in self.places.items():
            self.kept.append(f"{message or 'Also'} at: {' '.join(dict.fromkeys(places))}")
