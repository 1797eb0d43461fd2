"""Shorten a command's output, at one of three levels.

`light` removes only what a terminal wouldn't show, and counts repeated lines. `medium` and `strong`
are for tests, builds and linters. They judge each line by its look, whichever tool printed it.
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
ROOM = {"medium": (800, 600), "strong": (0, 0)}
"""The characters of the first failures that are kept whole, and of the next ones' messages."""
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
# A runner may list a failing test in one of these ways, and name it again with its error.
LISTED = re.compile(
    r"""test\ (\S+)\ \.\.\.\ FAILED | -+\ (\S+)\ stdout\ -+ | _+\ (\S+)\ _+
        | ✕\ (.*?)(?:\ \(\d+\ m?s\))?""",
    re.X,
)
NAMED_WITH_ERROR = re.compile(r"thread '(\S+)'|FAILED \S*::(\S+)|● (?:.* \u203a )?(.*)")
POSITION = re.compile(r"(.*?)((?::\d+)+|\(\d+,\d+\))")

Kind = Literal["passing", "name", "summary", "location", "message", "detail"]


class Shortened(NamedTuple):
    text: str
    left_out: str = ""
    """It is empty if nothing was lost."""


def compress(output: str, level: str) -> Shortened:
    text = "\n".join(_without_repeats(_as_shown(output)))
    if level not in ROOM or len(text) < SHORTEST_CUT:
        return Shortened(text)
    lines = text.rstrip("\n").split("\n")
    kinds = list(map(_kind, lines))
    if set(kinds) <= {"detail", "message"}:
        return Shortened(text)  # This is no report that jouet can read.
    return _Cut(*ROOM[level]).of(lines, kinds)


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
    def __init__(self, whole: int, messages: int) -> None:
        self.room_for_detail, self.room_for_messages = whole, messages
        self.gives_examples = bool(messages)
        self.kept: list[str] = []
        self.left_out = Counter[str]()
        self.alike: dict[str, tuple[int, list[str]]] = {}
        """By message, the place in `kept` of its first error, and the locations of the others."""

    def of(self, lines: list[str], kinds: list[Kind]) -> Shortened:
        ending, has_failed = max(len(lines) - LAST_LINES, 0), False
        named_again = {_name_in(NAMED_WITH_ERROR.match(line.strip())) for line in lines} - {None}
        for at, (line, kind) in enumerate(zip(lines[:ending], kinds, strict=False)):
            has_failed |= kind in ("name", "location", "message")
            is_heading = kinds[at + 1] not in ("name", "passing") and self.room_for_messages > 0
            if kind == "passing":
                self.left_out["of passes and progress"] += 1
            elif kind == "name":
                is_repeated = _name_in(LISTED.fullmatch(line.strip())) in named_again
                self._take(line, "detail" if is_repeated and not is_heading else kind)
            elif has_failed and self.room_for_detail > 0 and len(line) < LONGEST_JUDGED:
                self.room_for_detail -= len(line) + 1
                self.kept.append(line)
            else:
                self._take(line, kind)
        for at, places in self.alike.values():
            self.kept[at] += f" [also at {_listed(places)}]" if places else ""
        text = "\n".join([*self.kept, *lines[ending:]]) + "\n"
        parts = [f"{count(number, 'line')} {what}" for what, number in self.left_out.items()]
        return Shortened(text, " and ".join(parts))

    def _take(self, line: str, kind: Kind) -> None:
        brief = re.sub(r"^([_=-])\1{3,}(?= )|(?<= )([_=-])\2{3,}$", r"\1\1\1\2\2\2", line.strip())
        place = _location(brief) if kind == "location" else None
        if place and place.start() == 0 and (said := AFTER_A_LOCATION.match(brief, place.end())):
            # Without its numbers and the names that it quotes, many errors have one message.
            general = re.sub(r"""(['"`]).*?\1|\b\d+\b""", "", said[1]) * self.gives_examples
            if general in self.alike:
                self.alike[general][1].append(place[0])
                self.left_out["of detail"] += 1
            else:
                self.alike[general] = len(self.kept), []
                self.kept.append(brief)
        elif kind in ("name", "summary", "location"):
            self.kept.append(brief)
        elif kind == "message" and self.room_for_messages > 0:
            self.room_for_messages -= len(brief) + 1
            self.kept.append(shorten(brief, LONGEST_MESSAGE))
        else:
            self.left_out["of detail"] += 1


def _name_in(found: re.Match[str] | None) -> str | None:
    return found[found.lastindex or 0] if found else None


def _listed(places: list[str]) -> str:
    """Name each file once, as in `a.go:3,:9 b.ts(1,2),(4,2)`."""
    by_file: dict[str, list[str]] = {}
    for place in dict.fromkeys(places):
        file, position = found.groups() if (found := POSITION.fullmatch(place)) else (place, "")
        by_file.setdefault(file, []).append(position)
    return " ".join(file + ",".join(positions) for file, positions in by_file.items())
