"""A suggestion: the rows in the order of their numbers, and the text that a session is given."""

from __future__ import annotations

import os
from pathlib import Path

from jouet import figures
from jouet.context.decisions import VERBS
from jouet.context.rows import Row, Survey
from jouet.learning import prompts
from jouet.records import Record
from jouet.redact import redact
from jouet.text import code, shorten

TEXT = Path(__file__).with_name("offer.md")
FEWEST_SESSIONS = 10
MOST_ROWS = 3
LONGEST_NAME = 60


class Offer(Record, frozen=True):
    id: str
    rows: list[Row]
    text: str


def compose(survey: Survey, decided: set[str]) -> Offer | None:
    """Built-in tools are left out: one line has no room for what the agent loses without one."""
    rows = [
        row
        for row in survey.rows
        if row.suggested and row.actions and row.kind != "tool" and row.key not in decided
    ][:MOST_ROWS]
    if survey.sessions < FEWEST_SESSIONS or not rows:
        return None
    id = os.urandom(3).hex()
    lines = "\n".join(_line(number, row) for number, row in enumerate(rows, 1))
    return Offer(id, rows, prompts.fill(TEXT, id=id, lines=lines).strip())


def _line(number: int, row: Row) -> str:
    where = f"in {_inert(Path(row.path).name)}" if row.path else f"for {row.agent}"
    what = f"{VERBS[row.actions[0]].capitalize()} the {row.kind} {_inert(row.name)} {where}"
    cost = f"{'about ' * row.estimated}{figures.tokens(row.per_prompt)} tokens a prompt"
    need = f"needed in {row.sessions_needed} of {row.sessions} sessions"
    return f"{number}. {what}: {cost}, {need} (key {_inert(row.key)})"


def _inert(name: str) -> str:
    """An agent wraps a hook's text in tags, which a name must not be able to close."""
    return code(shorten(redact(name), LONGEST_NAME).replace("<", "&lt;"))
