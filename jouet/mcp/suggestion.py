"""Answering the weekly suggestion: one call shows the diff, and a second one makes the change."""

from __future__ import annotations

from jouet.caller import Caller
from jouet.context.decisions import Decision
from jouet.context.weekly import answering
from jouet.text import code


def answer(caller: Caller, id: str, reply: str, seen: str) -> str:
    offer = answering.offered(caller, id)
    if not (rows := answering.chosen(offer, reply)):
        dismissed = answering.dismiss(caller, offer)
        return f"Dismissed for a month. {_undo(dismissed)}" if dismissed else "Decided already."
    plan = answering.plan(caller, rows)
    lines = [
        f"Queued for a model to shorten: {code(row.key)}. Have a subagent call work_next with kind"
        f' "shorten", and then answer "{offer.rows.index(row) + 1}" again.'
        for row in plan.unready
    ]
    if seen:
        made = answering.carry_out(caller, plan, seen)
        lines += [f"Done, from the next session on. {_undo(decision)}" for decision in made]
    elif plan.previews:
        lines += [line for preview in plan.previews for line in (preview.diff, *preview.warnings)]
        lines.append(
            "Nothing is changed yet. Show the user this diff."
            f' If they agree, repeat the call with preview "{plan.id}".'
        )
    return "\n".join(lines)


def _undo(decision: Decision) -> str:
    return f"`jouet context revert {decision.number}` undoes it."
