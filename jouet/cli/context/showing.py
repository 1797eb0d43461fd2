"""Show the rows of `jouet context`, and the decisions for `--history`."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.text import count, printable, shorten, some
from jouet.cli import here
from jouet.cli.output import Table, progress, show, warn

if TYPE_CHECKING:
    from jouet.context.decisions import Decision, Side
    from jouet.context.rows import Row, Survey

COLUMNS = ("Key", "Part", "Per call", "Needed", "Tokens", "Cost", "Wasted", "")
PART, SIZE, TOKENS, COST, VERDICT = 1, 2, 4, 5, -1
GAP = 2
SHORTEST_PART = 20


def fit(rows: Sequence[Sequence[str]], width: int) -> tuple[Table, list[str]]:
    """The table and its footnotes. The first of `rows` has the headings.

    While it is too wide, verdicts become footnotes, then Tokens goes, then names lose their middle.
    """
    lines, notes = [list(line) for line in rows], []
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


HISTORY_COLUMNS = (
    "#",
    "when",
    "what",
    "made in",
    "state",
    "a call before",
    "after",
    "pull request",
    "saved",
)
NONE_YET = "No decisions yet. `jouet context` shows what could be cut."


def show_history(caller: Caller, *, everywhere: bool) -> NoReturn:
    from jouet.context import decision_history, decisions, propose_cut

    warn(*propose_cut.refresh(caller))
    found = decision_history.history(caller, everywhere=everywhere)
    if elsewhere := len(decisions.load(caller)) - len(found):
        others = f"{count(elsewhere, 'decision')} in other repositories"
        warn(f"not shown: {others}; `jouet context --all --history` lists all")
    if found and sys.stdout.isatty():
        show({"decisions": found}, "\n\n".join(map(_paragraph, found)))
    table = Table(HISTORY_COLUMNS, list(map(_cells, found)), NONE_YET)
    show({"decisions": found}, table, keep="decisions")


def _paragraph(decision: Decision) -> str:
    """Nine columns would fold at any usual width."""
    number, when, what, door, state, before, after, pull_request, saved = _cells(decision)
    lines = [
        f"{number}. {what}",
        f"   {state}, {when}, made in the {door}",
        f"   a call before  {before}",
        f"   a call after   {after}",
        *([f"   saved a call   {saved}"] if saved else []),
        *([f"   {pull_request}"] if pull_request else []),
    ]
    return "\n".join(map(printable, lines))


def _cells(decision: Decision) -> tuple[object, ...]:
    return (
        decision.number,
        f"{decision.at.astimezone():%Y-%m-%d %H:%M}",
        decision.what,
        decision.via,
        decision.state,
        _cost(decision.before) if decision.before else "no sessions before",
        _cost(decision.after) if decision.after else "no sessions since",
        decision.pull_request,
        decision.saved and str(decision.saved),
    )


def _cost(side: Side) -> str:
    price = "" if side.cost_per_prompt is None else f", {text.dollars(side.cost_per_prompt, 4)}"
    tokens = text.tokens(side.tokens_per_prompt)
    return f"{tokens} tokens{price} ({count(side.sessions, 'session')})"


MOST_PIPED = 12
MOST_AT_A_TERMINAL = 30
LONGEST_NAME = 60


def context(
    invoked: typer.Context,
    everywhere: Annotated[bool, typer.Option("--all", help="Every repository.")] = False,
    days: Annotated[
        int | None, typer.Option(metavar="N", help="The window, if it is not `context.days`.")
    ] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Past decisions, with the cost before and after.")
    ] = False,
) -> None:
    """Show what each part of the context costs and how often it is needed, and cut it."""
    if invoked.invoked_subcommand:
        return
    caller = here.caller()
    if history:
        show_history(caller, everywhere=everywhere)
    from jouet.context import rows

    survey = rows.survey(caller, everywhere=everywhere, days=days, progress=progress)
    if survey.unread:
        warn(f"left out: {some(survey.unread)}")
    if survey.advice:
        show(survey, survey.advice, keep="rows")
    shown = _chosen(survey.rows)
    table, footnotes = _table(caller, survey, shown)
    notes = "\n" * sys.stdout.isatty() + "\n".join([*footnotes, *_notes(survey, shown, everywhere)])
    show(survey, _summary(survey), table, notes, keep="rows")


def _chosen(rows: list[Row]) -> list[Row]:
    """The worst fill half of the lines. For the rest, suggestions come before other rows."""
    most = MOST_AT_A_TERMINAL if sys.stdout.isatty() else MOST_PIPED
    worst, rest = rows[: most // 2], rows[most // 2 :]
    keys = {row.key for row in [*worst, *sorted(rest, key=lambda row: not row.suggested)][:most]}
    return [row for row in rows if row.key in keys]


def _summary(survey: Survey) -> str:
    where = printable(Path(survey.project).name) if survey.project else "All repositories"
    sessions, prompts = count(survey.sessions, "session"), count(survey.prompts, "model call")
    return f"{where}, last {count(survey.days, 'day')}: {sessions}, {prompts}\n"


def _table(caller: Caller, survey: Survey, shown: list[Row]) -> tuple[Table, list[str]]:
    several = len({row.agent for row in survey.rows if row.agent}) > 1
    lines = [
        [row.key, _label(row, caller, survey, name_agent=several), *_numbers(row), _verdict(row)]
        for row in shown
    ]
    grid = [list(COLUMNS), *lines]
    if not survey.priced:
        for line in grid:
            del line[COST]
    if sys.stdout.isatty():
        return fit(grid, shutil.get_terminal_size().columns)
    return Table(grid[0], grid if lines else []), []


def _label(row: Row, caller: Caller, survey: Survey, *, name_agent: bool) -> str:
    name = shorten(row.name, LONGEST_NAME)
    if not row.path:
        return f"{row.kind} {name}" + f" ({row.agent})" * name_agent
    path = Path(row.path)
    if survey.project and path.is_relative_to(survey.project):
        path = path.relative_to(survey.project)
    elif path.is_relative_to(caller.places.home):
        path = "~" / path.relative_to(caller.places.home)
    return f"{path}: {name}"


def _numbers(row: Row) -> list[str]:
    unpriced = "no price" if row.prompts else ""
    return [
        "~" * row.estimated + text.tokens(row.per_prompt),
        "unknown" if row.needed is None else text.share(row.needed),
        text.tokens(row.window),
        unpriced if row.cost is None else text.dollars(row.cost),
        "" if row.needed is None else text.tokens(row.wasted),
    ]


def _verdict(row: Row) -> str:
    return f"suggested: {row.actions[0]}" if row.suggested else row.why


def _notes(survey: Survey, shown: list[Row], everywhere: bool) -> Iterator[str]:
    from jouet.context.waste import FEWEST_SESSIONS

    if rest := len(survey.rows) - len(shown):
        tokens = sum(row.window for row in survey.rows) - sum(row.window for row in shown)
        more = sum(row.suggested for row in survey.rows) - sum(row.suggested for row in shown)
        yield (
            f"Left out: {count(rest, 'row')} ({more} suggested), {text.tokens(tokens)} tokens."
            " `--json` has every row."
        )
    if any(row.estimated for row in shown):
        yield "~ is estimated from the disk, because the transcripts don't hold its text."
    if survey.unpriced:
        yield survey.price_note
    if wasted := list(_wasted(survey)):
        yield ("\n" if sys.stdout.isatty() else " ").join(wasted)
    if first := next((row for row in shown if row.suggested), None):
        flag = f" --{first.actions[0]}" * (first.kind == "section")
        command = f"jouet context{' --all' * everywhere} apply {first.key}{flag}"
        yield f"`{command}` shows the change and asks first."
    elif (lacking := FEWEST_SESSIONS - survey.sessions) > 0:
        yield f"Judging a part takes {FEWEST_SESSIONS} sessions. Look again after {lacking} more."
    elif survey.unknown:
        yield f"Nothing to suggest. {count(survey.unknown, 'part')} could not be judged."
    else:
        yield "Nothing to suggest."


def _wasted(survey: Survey) -> Iterator[str]:
    if suggested := survey.suggested.rows:
        yield f"Wasted by {count(suggested, 'suggested part')}: {survey.suggested.text}."
    if survey.outputs.tokens:
        yield f"Wasted by old tool outputs, which `jouet proxy` can clear: {survey.outputs.text}."
