"""`jouet context --history`: the decisions, with what a prompt cost before and after each."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, NoReturn

from jouet import figures
from jouet.cli.output import Table, show, warn
from jouet.text import count, printable

if TYPE_CHECKING:
    from jouet.caller import Caller
    from jouet.context.decisions import Decision, Side

COLUMNS = (
    "#",
    "when",
    "what",
    "door",
    "state",
    "a prompt before",
    "after",
    "pull request",
    "saved",
)
NONE_YET = "No decisions yet. `jouet context` shows what could be cut."


def show_history(caller: Caller, *, everywhere: bool) -> NoReturn:
    from jouet.context import decisions, pulls

    warn(*pulls.refresh(caller))
    found = decisions.history(caller, everywhere=everywhere)
    if found and sys.stdout.isatty():
        show({"decisions": found}, "\n\n".join(map(_paragraph, found)))
    table = Table(COLUMNS, list(map(_cells, found)), NONE_YET)
    show({"decisions": found}, table, keep="decisions")


def _paragraph(decision: Decision) -> str:
    """Nine columns would fold at any usual width."""
    number, when, what, door, state, before, after, pull_request, saved = _cells(decision)
    lines = [
        f"{number}. {what}",
        f"   {state}, {when}, by the {door}",
        f"   a prompt before  {before}",
        f"   a prompt after   {after}",
        *([f"   saved a prompt   {saved}"] if saved else []),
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
    price = "no price" if side.cost_per_prompt is None else figures.dollars(side.cost_per_prompt, 4)
    tokens = figures.tokens(side.tokens_per_prompt)
    return f"{tokens} tokens, {price} ({count(side.sessions, 'session')})"
