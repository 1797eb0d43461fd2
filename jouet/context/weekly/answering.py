"""The user's answer to a suggestion. Its numbers mean the lines that the session was given."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path

import msgspec

from jouet.caller import Caller
from jouet.context import actions, decisions, shortening
from jouet.context.actions import Preview
from jouet.context.actions.edits import digest, read_exactly
from jouet.context.decisions import Decision
from jouet.context.rows import Row
from jouet.context.weekly import telling
from jouet.context.weekly.offer import Offer
from jouet.errors import NotFound, Precondition, Usage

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
        offer = msgspec.json.decode(telling.shown(caller).read_bytes(), type=Offer)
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
