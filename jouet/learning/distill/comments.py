"""What the code says of itself, so that no note repeats it."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import islice

from jouet.learning.distill.trace import clipped, size
from jouet.notes.code import Code
from jouet.notes.record import Dep
from jouet.notes.search import wording

MOST_BYTES = 3000
COMMENT_BYTES = 400
MOST_TRIED = 60


def of(code: Code, definitions: Iterable[Dep]) -> str:
    """The leading comment and docstring of each, as far as they fit."""
    # A class that has no docstring is given its first member's, which then takes it over.
    owners = {
        manual: dep
        for dep in islice(definitions, MOST_TRIED)
        for manual in map(str.strip, wording.of_code([dep], code).manuals)
        if manual
    }
    lines, room = [], MOST_BYTES
    for manual, dep in owners.items():
        line = " ".join(clipped(f"{dep.pointer}: {manual}", COMMENT_BYTES).split())
        if size(line) < room:
            room -= size(line) + 1
            lines.append(line)
    return "\n".join(lines)
