"""List past decisions, each with what a model call cost before it and after it."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import msgspec

from jouet.base.caller import Caller
from jouet.base.settings import CONTEXT_DAYS
from jouet.context import measuring
from jouet.context.decisions import Decision, Saved, Side, holds, load
from jouet.context.measuring import Measured
from jouet.context.prices import Prices

DAY = 86400


def history(caller: Caller, *, everywhere: bool = False) -> list[Decision]:
    """The newest first. Without `everywhere`, those that hold in the caller's repository."""
    chosen = [
        decision
        for decision in reversed(load(caller))
        if everywhere or any(holds(row, caller.worktree) for row in decision.rows)
    ]
    return _with_effects(caller, chosen)


def _with_effects(caller: Caller, decisions: list[Decision]) -> list[Decision]:
    """Each side spans `context.days` at most, and a revert ends the later one."""
    if not decisions:
        return []
    span, prices = caller.settings[CONTEXT_DAYS] * DAY, Prices(caller)
    since = min(decision.at for decision in decisions).timestamp() - span

    @cache
    def begun(project: str | None) -> list[tuple[float, Measured]]:
        found = measuring.sessions(caller, since=since, project=Path(project) if project else None)
        # An agent reads its settings once, and its subagents inherit them.
        starts = {session.id: session.started for session in found if not session.parent}
        return [(starts.get(session.parent or "", session.started), session) for session in found]

    def side(decision: Decision, start: float, end: float) -> Side | None:
        projects = {row.project for row in decision.rows}
        agents = {row.agent for row in decision.rows}
        sessions = [
            session
            for began, session in begun(projects.pop() if len(projects) == 1 else None)
            if start <= began < end and agents & {"", session.agent}
        ]
        return _sum(sessions, prices)

    def compared(decision: Decision) -> Decision:
        at = decision.at.timestamp()
        end = min(
            at + span, decision.reverted_at.timestamp() if decision.reverted_at else at + span
        )
        before, after = side(decision, at - span, at), side(decision, at, end)
        took_effect = decision.action != "dismiss" and decision.state in ("applied", "reverted")
        saved = _saved(before, after) if took_effect and before and after else None
        return msgspec.structs.replace(decision, before=before, after=after, saved=saved)

    return list(map(compared, decisions))


def _saved(before: Side, after: Side) -> Saved:
    then, now = before.cost_per_prompt, after.cost_per_prompt
    dollars = None if then is None or now is None else then - now
    return Saved(before.tokens_per_prompt - after.tokens_per_prompt, dollars)


def _sum(sessions: list[Measured], prices: Prices) -> Side | None:
    days = [day for session in sessions for day in session.days]
    if not (prompts := sum(day.prompts for day in days)):
        return None
    tokens = sum(day.tokens.total - day.tokens.output for day in days)
    dollars, priced = 0.0, 0
    for day in days:
        if cost := day.cost(prices):
            dollars, priced = dollars + cost.total, priced + day.prompts
    count = len({session.parent or session.id for session in sessions if session.days})
    return Side(count, prompts, round(tokens / prompts), dollars / priced if priced else None)
