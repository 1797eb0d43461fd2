"""Where the bars of a stacked chart go. Lengths are percentages, so that text is never scaled."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from math import ceil, floor, log10
from typing import NamedTuple

from jouet.context.report import Cell, Line

COLOURS = 9
"""As many as charts.css has. Any further series share one grey."""
MOST_STEPS = 5
MOST_LABELS = 6
BAR_SHARE = 0.7


class Series(NamedTuple):
    line: Line
    colour: int | None


class Segment(NamedTuple):
    series: Series
    cell: Cell
    top: float
    height: float


class Bar(NamedTuple):
    week: str
    labelled: bool
    middle: float
    width: float
    segments: list[Segment]


class Chart(NamedTuple):
    series: list[Series]
    bars: list[Bar]
    ticks: list[tuple[float, str]]
    """How far down each line of the grid is, and its label."""


def stacked(
    lines: Sequence[Line], weeks: Sequence[str], order: Sequence[str], label: Callable[[float], str]
) -> Chart | None:
    """`order` has every line's key, and settles its colour. None if no line has a figure."""
    places = sorted((order.index(line.key), line) for line in lines if line.cells[-1].value)
    series = [Series(line, place if place < COLOURS else None) for place, line in places]
    if not series:
        return None
    columns = [[(one, one.line.cells[at]) for one in series] for at in range(len(weeks))]
    marks = scale(max(sum(cell.value or 0 for _, cell in column) for column in columns))
    slot, every = 100 / len(weeks), ceil(len(weeks) / MOST_LABELS)
    bars = [
        Bar(week, at % every == every // 2, (at + 0.5) * slot, slot * BAR_SHARE, segments)
        for at, week in enumerate(weeks)
        for segments in [_stack(columns[at], marks[-1])]
    ]
    return Chart(series, bars, [(100 * (1 - mark / marks[-1]), label(mark)) for mark in marks])


def scale(highest: float) -> list[float]:
    """Round numbers from zero up to the first that reaches `highest`."""
    highest *= 1 - 1e-9  # Shares may add up to a hair more than one.
    power = 10.0 ** floor(log10(highest / MOST_STEPS))
    step = next(power * n for n in (1, 2, 5, 10) if power * n * MOST_STEPS >= highest)
    return [step * n for n in range(ceil(highest / step) + 1)]


def _stack(column: list[tuple[Series, Cell]], ceiling: float) -> list[Segment]:
    top, segments = 100.0, []
    for series, cell in column:
        if cell.value:
            height = 100 * cell.value / ceiling
            top -= height
            segments.append(Segment(series, cell, max(top, 0), height))
    return segments
