"""Prepare the weekly suggestion, and act on the user's answer to it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from jouet.base import files, text
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.records import Record, redacted
from jouet.base.redact import redact
from jouet.base.text import code, shorten
from jouet.context import actions, decisions, shortening
from jouet.context.actions import Preview
from jouet.context.decisions import VERBS, Decision
from jouet.context.rows import Row, Survey, survey
from jouet.context.weekly import session_start
from jouet.edits.changes import digest, read_exactly
from jouet.llm import prompts

TEXT = Path(__file__).with_name("offer.md")
FEWEST_SESSIONS = 10
MOST_ROWS = 3
LONGEST_NAME = 60


class Offer(Record, frozen=True):
    id: str
    rows: list[Row]
    text: str


def prepare(caller: Caller) -> None:
    """Work out this worktree's suggestion, for a later session."""
    ready = session_start.prepared(caller)
    for file in ready.parent.glob("*"):
        if not session_start.is_recent(caller, file):
            file.unlink(missing_ok=True)
    if offer := compose(survey(caller), decisions.standing(caller)):
        files.replace(ready, msgspec.json.encode(redacted(offer)))
        session_start.date(caller, ready)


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
    cost = f"{'about ' * row.estimated}{text.tokens(row.per_prompt)} tokens a model call"
    need = f"needed in {row.sessions_needed} of {row.sessions} sessions"
    return f"{number}. {what}: {cost}, {need} (key {_inert(row.key)})"


def _inert(name: str) -> str:
    """An agent wraps a hook's text in tags, which a name must not be able to close."""
    return code(shorten(redact(name), LONGEST_NAME).replace("<", "&lt;"))


# The user's answer to a suggestion. Its numbers mean the lines that the session was given.

VIA = "session"


@dataclass(frozen=True, slots=True)
class Plan:
    previews: list[Preview]
    """One for each kind of action. Each starts from the files as the one before leaves them."""
    unready: list[Row]
    """The sections that no model has shortened yet."""

    @property
    def id(self) -> str:
        return digest(" ".join(preview.id for preview in self.previews))[:12]


def offered(caller: Caller, id: str) -> Offer:
    try:
        offer = msgspec.json.decode(session_start.shown(caller).read_bytes(), type=Offer)
    except (FileNotFoundError, msgspec.DecodeError):
        offer = None
    if offer is None or offer.id != id:
        problem = "that is not the latest suggestion, so its numbers mean nothing"
        raise NotFound(problem, hint="`jouet context` shows what could be cut")
    return offer


def chosen(offer: Offer, answer: str) -> list[Row]:
    """The rows that `answer` numbers. For `none`, there are none."""
    words = re.findall(r"[^\s,]+", answer.lower())
    if words == ["none"]:
        return []
    numbered = {str(number): row for number, row in enumerate(offer.rows, 1)}
    if not words or not numbered.keys() >= set(words):
        raise Usage(f"the answer must be none, or some of {', '.join(numbered)}")
    return [row for number, row in numbered.items() if number in words]


def dismiss(caller: Caller, offer: Offer) -> Decision | None:
    """None if every row is decided already."""
    decided = decisions.standing(caller)
    rows = [row for row in offer.rows if row.key not in decided]
    return actions.dismiss(caller, rows, VIA) if rows else None


def plan(caller: Caller, rows: list[Row]) -> Plan:
    """It changes no file. Sections that have no shorter text yet are queued for one."""
    unready = [r for r in rows if r.actions[0] == "shorten" and not shortening.ready(caller, r)]
    rest = [row for row in rows if row not in unready]
    previews: list[Preview] = []
    edited: dict[Path, str | None] = {}

    def read(path: Path) -> str | None:
        return edited[path] if path in edited else read_exactly(path)

    # Removing comes last, since it renumbers the sections that share a title.
    for action in ("off", "shorten", "remove"):
        if alike := [row for row in rest if row.actions[0] == action]:
            previews.append(actions.preview(caller, alike, action, read=read))
            edited.update((edit.path, edit.new) for edit in previews[-1].edits)
    for row in unready:
        shortening.queue(caller, row)
    return Plan(previews, unready)


def carry_out(caller: Caller, plan: Plan, seen: str) -> list[Decision]:
    """`seen` is the id of the plan that the user agreed to."""
    if seen != plan.id:
        problem = "the change is not the one in that preview, so nothing was written"
        raise Precondition(problem, hint="call again without a preview, and show the new diff")
    return [actions.apply(caller, preview, via=VIA) for preview in plan.previews]
