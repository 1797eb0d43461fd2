"""Turn a report's sums into three tables, for the command line and the local page alike."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter

from msgspec import field
from msgspec.structs import replace

from jouet.base import text
from jouet.base.records import Record
from jouet.base.text import count, printable
from jouet.context.report.weeks import REPLY, REST, Amount, Report, Week, together
from jouet.sessions.catalog import Headcount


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
    """What the cells hold, such as `Dollars per model call, at list prices`."""
    columns: list[str]
    """A label for each week, the oldest first, and last `All` for the whole window."""
    prompts: Line
    tables: list[Table]
    """By part, by model and by token type."""
    notes: list[str]
    """What is estimated, how old the prices are, and which models have none."""
    advice: str = ""
    """With no session in the window, how to see some. The tables then have no lines."""
    spent: str = ""
    """One sentence on what the whole window cost."""
    in_tokens: bool = False
    """The cells hold tokens, because they were asked for or because no model has a price."""


PARTS = {
    "system": "System prompt",
    "instructions": "Instruction files",
    "skill": "Skills",
    "server": "MCP servers",
    "plugin": "Plugins",
    "tool": "Built-in tools",
    "output": "Tool outputs",
}
OTHER_INPUT = {
    "user": "Your messages",
    "agent": "Agent's messages",
    "thinking": "Thinking",
    "inputs": "Tool inputs",
    "attachments": "Attachments",
    REST: "Unaccounted for",
}
TYPES = {
    "input": "Fresh input",
    "cache_write": "Cache writes",
    "cache_read": "Cache reads",
    "output": "Output",
}
PLACES_PER_PROMPT = 4


def view(report: Report, *, total: bool = False, share: bool = False, tokens: bool = False) -> View:
    window = together(report.weeks)
    tokens = tokens or (bool(window.prompts) and not window.priced_prompts)
    lines = _Lines([*report.weeks, window], total=total, share=share, tokens=tokens)
    sums = [lines.figure(week.total, week) for week in lines.weeks]
    whole = Line("total", "Total" if total else "Average call", sums)
    prompts = [Cell(f"{week.prompts:,}", week.prompts) for week in lines.weeks]
    return View(
        _title(total=total, share=share, tokens=tokens),
        [*(f"{week.start:%b} {week.start.day}" for week in report.weeks), "All"],
        Line("prompts", "Model calls", prompts),
        [
            Table("parts", "By part", lines.parts(), whole),
            Table("models", "By model", lines.models(report.providers), whole),
            Table("types", "By token type", lines.each("types", TYPES), whole),
        ],
        [] if report.advice else list(_notes(report, window, tokens=tokens)),
        report.advice,
        "" if report.advice else _spent(report, window),
        tokens,
    )


def _spent(report: Report, window: Week) -> str:
    used = f"{text.tokens(window.total.tokens)} tokens in {count(window.prompts, 'model call')}"
    whose = Headcount(report.sessions, report.subagents)
    rest = f"{used}, by {whose}, from {report.weeks[0].start} to {report.until}."
    if window.total.dollars is None:
        return f"Used {rest}"
    dollars = "at least " * bool(report.unpriced) + text.dollars(window.total.dollars)
    return f"Spent {dollars} at list prices: {rest}"


class _Lines:
    def __init__(self, weeks: list[Week], *, total: bool, share: bool, tokens: bool) -> None:
        self.weeks = weeks
        self.total, self.share, self.tokens = total, share, tokens

    def parts(self) -> list[Line]:
        read = self.each("parts", PARTS)
        if inside := self.each("parts", OTHER_INPUT):
            read.append(self.group("parts", "other", "Other input", inside))
        return [*map(_estimated, read), *self.each("parts", {REPLY: "Model's output"})]

    def models(self, providers: dict[str, str]) -> list[Line]:
        groups: dict[str, list[Line]] = {}
        for line in _largest_first(self.each("models", {model: model for model in providers})):
            groups.setdefault(providers[line.key], []).append(line)
        return _largest_first([self.group("models", by, by, own) for by, own in groups.items()])

    def each(self, table: str, labels: dict[str, str]) -> list[Line]:
        present = getattr(self.weeks[-1], table)
        return [
            Line(key, label, self.cells(attrgetter(table), [key]))
            for key, label in labels.items()
            if key in present
        ]

    def group(self, table: str, key: str, label: str, inside: list[Line]) -> Line:
        cells = self.cells(attrgetter(table), [line.key for line in inside])
        return Line(key, label, cells, inside=inside)

    def cells(self, sums: Callable[[Week], dict[str, Amount]], keys: Sequence[str]) -> list[Cell]:
        cell = self.part if self.share else self.figure
        return [
            cell(Amount.of(sums(week)[key] for key in keys if key in sums(week)), week)
            for week in self.weeks
        ]

    def figure(self, amount: Amount, week: Week) -> Cell:
        if not amount.tokens:
            return Cell("")
        tokens = amount.tokens if self.total else amount.tokens / week.prompts
        if self.tokens:
            return Cell(text.tokens(tokens), tokens)
        if amount.dollars is None:
            return Cell(f"{text.tokens(tokens)} tok")
        if self.total:
            return Cell(text.dollars(amount.dollars), amount.dollars)
        dollars = amount.dollars / week.priced_prompts
        return Cell(text.dollars(dollars, PLACES_PER_PROMPT), dollars)

    def part(self, amount: Amount, week: Week) -> Cell:
        own, whole = self.figure(amount, week), self.figure(week.total, week).value
        if own.value is None or not whole:
            return own
        return Cell(text.share(own.value / whole), own.value / whole)


def _estimated(line: Line) -> Line:
    return replace(line, estimated=True, inside=list(map(_estimated, line.inside)))


def _largest_first(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -(line.cells[-1].value or 0))


def _title(*, total: bool, share: bool, tokens: bool) -> str:
    unit = ("Tokens" if tokens else "Dollars") + (" in total" if total else " per model call")
    title = f"Share of {unit.lower()}" if share else unit
    return title if tokens else f"{title}, at list prices"


def _notes(report: Report, window: Week, *, tokens: bool) -> Iterator[str]:
    yield "How the input divides into parts is estimated. The provider measured every other figure."
    used = report.providers.values()
    if factors := [f"{n:g} for {who}" for who, n in report.calibration.items() if who in used]:
        yield f"An estimate is characters divided by four, times {', '.join(factors)}."
    if not tokens:
        yield f"Prices are those of an API key on {report.priced_on}, not of a subscription."
    if report.unpriced:
        left_out = count(window.prompts - window.priced_prompts, "model call")
        effect = (
            f"the dollars leave out {left_out}" if window.priced_prompts else "this shows tokens"
        )
        marked = "" if tokens else ' A figure with "tok" is in tokens.'
        yield (
            f"No price is known for {printable(', '.join(report.unpriced))}, so {effect}.{marked}"
            ' To give one, add a [prices."MODEL"] table to config.toml.'
        )
    saved = [*(line for one in report.proxy for line in one.lines()), *map(str, report.compressed)]
    yield from (f"In all repositories: {line}" if report.project else line for line in saved)
    if report.unmeasured:
        yield f"The figures leave out {count(report.unmeasured, 'session')} with no token counts."
    if report.unread:
        yield f"Left out: {count(len(report.unread), 'unreadable file')}. See `jouet audit`."
