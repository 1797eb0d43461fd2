"""The rows of `jouet context` at a terminal, each on one line whatever the width."""

from __future__ import annotations

from collections.abc import Sequence

from jouet.cli.output import Table

COLUMNS = ("Key", "Part", "Per prompt", "Needed", "Tokens", "Cost", "Wasted", "")
PART, SIZE, TOKENS, VERDICT = 1, 2, 4, -1
GAP = 2
SHORTEST_PART = 20


def fit(rows: Sequence[Sequence[str]], width: int) -> tuple[Table, list[str]]:
    """The table and its footnotes.

    While it is too wide, verdicts become footnotes, then Tokens goes, then names lose their middle.
    """
    lines, notes = [list(line) for line in (COLUMNS, *rows)], []
    if _excess(lines, width) > 0:
        notes = _footnote(lines)
    if _excess(lines, width) > 0:
        lines[0][SIZE] = "Size"
        for line in lines:
            del line[TOKENS]
    sizes = _sizes(lines)
    room = max(sizes[PART] - _excess(lines, width), SHORTEST_PART)
    for line in lines:
        line[PART] = _without_middle(line[PART], room)
        for at in range(PART + 1, len(line) - 1):
            line[at] = line[at].rjust(sizes[at])
    return Table(lines[0], lines[1:]), notes


def _sizes(lines: list[list[str]]) -> list[int]:
    return [max(1, *map(len, column)) for column in zip(*lines, strict=True)]


def _excess(lines: list[list[str]], width: int) -> int:
    return sum(size + GAP for size in _sizes(lines)) - GAP - width


def _footnote(lines: list[list[str]]) -> list[str]:
    """Put a mark in place of each verdict, and return what the marks mean."""
    marks: dict[str, str] = {}
    for line in lines:
        if line[VERDICT].startswith("suggested"):
            line[VERDICT] = marks.setdefault("suggested", "*")
        elif line[VERDICT]:
            number = len(marks.keys() - {"suggested"}) + 1
            line[VERDICT] = marks.setdefault(line[VERDICT], str(number))
    return [f"{mark} {verdict}" for verdict, mark in marks.items()]


def _without_middle(label: str, room: int) -> str:
    """Its start gives the kind or the file, and its end the agent or the title."""
    if len(label) <= room:
        return label
    return f"{label[: room // 2]}…{label[room // 2 + 1 - room :]}"
