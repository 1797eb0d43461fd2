"""A report as three tables, the same for the command line and the page."""

from __future__ import annotations

from msgspec import field

from jouet.records import Record


class Cell(Record, frozen=True):
    text: str
    """Empty in a week that had none of it."""
    value: float | None = None
    """Dollars, tokens or a share from 0 to 1, before rounding. None if there is no figure."""


class Line(Record, frozen=True):
    key: str
    label: str
    cells: list[Cell]
    """One for each of the view's `columns`."""
    estimated: bool = False
    inside: list[Line] = field(default_factory=list)
    """Lines that add up to this one: a provider's models, or the kinds of other input."""


class Table(Record, frozen=True):
    key: str
    title: str
    lines: list[Line]
    total: Line
    """Never a share."""


class View(Record, frozen=True):
    title: str
    """What the cells hold, such as `Dollars per prompt, at list prices`."""
    columns: list[str]
    """A label for each week, the oldest first, and last `All` for the whole window."""
    prompts: Line
    tables: list[Table]
    """By part, by model and by token type."""
    notes: list[str]
    """What is estimated, how old the prices are, and which models have none."""
    advice: str = ""
    """With no session in the window, how to see some. The tables then have no lines."""
