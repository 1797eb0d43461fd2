"""Choose, for each line of a file, the turn that most likely wrote it.

Lines are compared by content, so no commit's id matters. A common line, such as a closing brace,
is told from its copies by its neighbours.
"""

from __future__ import annotations

import os
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from jouet.recall.asking import View
from jouet.recall.record import Written, line_hash
from jouet.why.subjects import Lines

Sureness = Literal["certain", "likely", "possible"]
BY_SURENESS: tuple[Sureness, ...] = ("possible", "likely", "certain")
REASONS: dict[str, tuple[Sureness, str]] = {
    "checkpoint": ("certain", "the turn's checkpoints show it being added"),
    "transcript": ("likely", "the transcript shows the turn writing it"),
    "whole": ("likely", "the turn wrote the whole file, which may have had it before"),
    "rivals": ("likely", "another turn wrote the same text, and this one fits best"),
    "common": ("possible", "the turn wrote such a line, but it is too common to be sure"),
}

TELLING = 4  # The letters and digits that a line needs to say anything of its author.
TELLING_ALONE = 12  # The same, for one of several copies that has no neighbour to vouch for it.
CLOCK_SLACK_SECONDS = 2


class Writer(NamedTuple):
    """What one turn added to one file."""

    turn: int
    at: float
    written: Written
    counts: Counter[int]


class Match(NamedTuple):
    turn: int
    reason: str
    """One of `REASONS`."""

    @property
    def rank(self) -> int:
        return BY_SURENESS.index(REASONS[self.reason][0])


def match(view: View, top: Path, lines: Lines) -> dict[int, Match]:
    """Return the turn of each line that was asked about, by its place, if it has one."""
    paths = {lines.path, *(origin.path for origin in lines.origins.values())}
    writers = [writer for path in sorted(paths) for writer in _writers(view, top, path)]
    matcher = Matcher(lines, writers)
    return {place: found for place in lines.asked if (found := matcher.best(place))}


def _writers(view: View, top: Path, path: str) -> Iterator[Writer]:
    named = "t.row IN (SELECT turn FROM files WHERE name = ? AND written)"
    for row, at in view.turns("t.row, t.at", named, os.path.basename(path)):
        for written in view.index.turn(row).written:
            if _is_same_file(written.path, path, top):
                yield Writer(row, at, written, Counter(written.hashes))


def _is_same_file(recorded: str, path: str, top: Path) -> bool:
    """Once a worktree is gone, its paths can't be spelled from its top, and have a longer start."""
    if recorded in (path, str(top / path)):
        return True
    is_longer = recorded.endswith(f"/{path}") or path.endswith(f"/{recorded}")
    return is_longer and not os.path.exists(top / recorded)


class Matcher:
    def __init__(self, lines: Lines, writers: list[Writer]) -> None:
        self._lines, self._writers = lines, writers
        self._hashes = list(map(line_hash, lines.text))
        self._letters = [sum(map(str.isalnum, line)) for line in lines.text]
        self._telling = [place for place, size in enumerate(self._letters) if size >= TELLING]
        self._copies: dict[int, list[int]] = defaultdict(list)
        for place, hash in enumerate(self._hashes):
            self._copies[hash].append(place)
        self._vouched = cache(self._find_vouched)

    def best(self, place: int) -> Match | None:
        hash, origin = self._hashes[place], self._lines.origins.get(place)
        fitting = []
        for number, writer in enumerate(self._writers):
            is_too_late = origin and writer.at > origin.committed + CLOCK_SLACK_SECONDS
            if writer.counts[hash] and not is_too_late and (reason := self._reason(number, place)):
                found, whole = Match(writer.turn, reason), writer.written.whole
                # Of turns that added the line, the last one's copy is the one that is left. Of
                # those that wrote the whole file, the first one brought it.
                order = -writer.at if whole else writer.at
                vouched = place in self._vouched(number, hash)
                fitting.append(((found.rank, vouched, not whole), order, found))
        if not fitting:
            return None
        fit, _, found = max(fitting)
        has_rival = any(other == fit and one.turn != found.turn for other, _, one in fitting)
        return Match(found.turn, "rivals") if has_rival and found.reason == "checkpoint" else found

    def _reason(self, number: int, place: int) -> str | None:
        writer, hash = self._writers[number], self._hashes[place]
        written, vouched = writer.counts[hash], self._vouched(number, hash)
        if place in vouched:
            is_sure = len(vouched) <= written
        elif len(self._copies[hash]) <= written:
            is_sure = self._letters[place] >= TELLING
        elif len(vouched) >= written or self._letters[place] < TELLING_ALONE:
            return None  # The turn's own copies are elsewhere in the file, or could be.
        else:
            is_sure = False
        if not is_sure:
            return "common"
        if writer.written.checkpoint:
            return "checkpoint"
        return "whole" if writer.written.whole else "transcript"

    def _find_vouched(self, number: int, hash: int) -> set[int]:
        """Return the copies of a line that stand next to a telling line of the same writer."""
        counts, telling = self._writers[number].counts, self._telling
        found = set()
        for place in self._copies[hash]:
            before, after = bisect_left(telling, place), bisect_right(telling, place)
            beside = [*telling[max(before - 1, 0) : before], *telling[after : after + 1]]
            if any(counts[self._hashes[at]] and self._hashes[at] != hash for at in beside):
                found.add(place)
        return found
