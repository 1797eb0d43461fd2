"""`jouet context` alone: the rows, the worst waste first."""

from __future__ import annotations

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from jouet import figures
from jouet.caller import Caller
from jouet.cli import here
from jouet.cli.context.fitting import COLUMNS, fit
from jouet.cli.context.history import show_history
from jouet.cli.output import Table, progress, show, warn
from jouet.text import count, printable, shorten, some

if TYPE_CHECKING:
    from jouet.context.rows import Row, Survey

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
    sessions, prompts = count(survey.sessions, "session"), count(survey.prompts, "prompt")
    return f"{where}, last {count(survey.days, 'day')}: {sessions}, {prompts}\n"


def _table(caller: Caller, survey: Survey, shown: list[Row]) -> tuple[Table, list[str]]:
    several = len({row.agent for row in survey.rows if row.agent}) > 1
    lines = [
        [row.key, _label(row, caller, survey, name_agent=several), *_numbers(row), _verdict(row)]
        for row in shown
    ]
    if sys.stdout.isatty():
        return fit(lines, shutil.get_terminal_size().columns)
    return Table(COLUMNS, [COLUMNS, *lines] if lines else []), []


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
        "~" * row.estimated + figures.tokens(row.per_prompt),
        "unknown" if row.needed is None else figures.share(row.needed),
        figures.tokens(row.window),
        unpriced if row.cost is None else figures.dollars(row.cost),
        "" if row.needed is None else figures.tokens(row.wasted),
    ]


def _verdict(row: Row) -> str:
    return f"suggested: {row.actions[0]}" if row.suggested else row.why


def _notes(survey: Survey, shown: list[Row], everywhere: bool) -> Iterator[str]:
    from jouet.context.rows.judging import FEWEST_SESSIONS

    if rest := len(survey.rows) - len(shown):
        tokens = sum(row.window for row in survey.rows) - sum(row.window for row in shown)
        more = sum(row.suggested for row in survey.rows) - sum(row.suggested for row in shown)
        yield (
            f"Left out: {count(rest, 'row')} ({more} suggested), {figures.tokens(tokens)} tokens."
            " `--json` has every row."
        )
    if any(row.estimated for row in shown):
        yield "~ is estimated from the disk, because the transcripts don't hold its text."
    if survey.unpriced:
        models = some([printable(model) or "an unnamed model" for model in survey.unpriced])
        yield f"Costs leave out {models}: no price is known."
    if wasted := list(_wasted(survey)):
        yield ("\n" if sys.stdout.isatty() else " ").join(wasted)
    if first := next((row for row in shown if row.suggested), None):
        flag = f" --{first.actions[0]}" * (first.kind == "section")
        command = f"jouet context{' --all' * everywhere} apply {first.key}{flag}"
        yield f"`{command}` shows the change and asks first."
    elif (lacking := FEWEST_SESSIONS - survey.sessions) > 0:
        yield f"It takes {FEWEST_SESSIONS} sessions to judge anything, which is {lacking} more."
    else:
        yield "Nothing to suggest."


def _wasted(survey: Survey) -> Iterator[str]:
    if suggested := survey.suggested.rows:
        yield f"Wasted by {count(suggested, 'suggested part')}: {survey.suggested.text}."
    if survey.outputs.tokens:
        yield f"Wasted by old tool outputs, which have no switch: {survey.outputs.text}."
