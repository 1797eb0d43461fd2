"""Suggest the skills that past sessions used when they changed files like this one.

A tool hook reads the counts, so this imports nothing heavy. `learning.skills.past_use` writes them.
"""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.text import code

MOST_SUGGESTED = 2
FOLDER_DEPTH = 3


class Suggestion(NamedTuple):
    name: str
    path: str
    sessions: int
    """How many used the skill, among the `out_of` that changed such a file."""
    out_of: int

    def __str__(self) -> str:
        used = f"{self.sessions} of {self.out_of} past sessions that changed files like this one"
        return f"jouet: {used} used the skill {code(self.name)}. It is in {code(self.path)}."


def areas(path: str) -> Iterator[str]:
    """The groups that a file is in: the folders above it, and the files with its ending."""
    *folders, name = path.split("/")
    for depth in range(1, min(len(folders), FOLDER_DEPTH) + 1):
        yield "/".join(folders[:depth]) + "/"
    yield f"*{ending}" if (ending := os.path.splitext(name)[1]) else name


def counts_file(caller: Caller) -> Path:
    assert caller.worktree
    return caller.worktree.common_dir / "jouet/skills-by-file.json"


def suggest(caller: Caller, paths: Sequence[str]) -> list[Suggestion]:
    """`paths` are from the top of the worktree. A skill that is not in it is left out."""
    assert caller.worktree
    found: list[Suggestion] = []
    with suppress(OSError, ValueError, TypeError, AttributeError):  # The next count replaces it.
        by_area = json.loads(counts_file(caller).read_bytes())
        rows = (row for path in paths for area in areas(path) for row in by_area.get(area, ()))
        found = sorted(map(Suggestion._make, rows), key=lambda each: -each.sessions / each.out_of)
    best: dict[str, Suggestion] = {}
    for each in found:
        if each.path not in paths and os.path.isfile(caller.worktree.root / each.path):
            best.setdefault(each.path, each)
    return list(best.values())[:MOST_SUGGESTED]
