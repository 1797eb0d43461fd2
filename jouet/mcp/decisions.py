"""Apply the user's decision on the weekly suggestion or on a wind note.

Each kind is adopted by the function that its command calls.
"""

from __future__ import annotations

from jouet.base.caller import Caller
from jouet.base.text import code
from jouet.context.decisions import Decision
from jouet.context.weekly import offer as answering
from jouet.store.checkout import Checkout
from jouet.wind import decisions, tasks
from jouet.wind.notebook import Notebook
from jouet.wind.tasks.mise import Choice


def answer(caller: Caller, id: str, reply: str, seen: str) -> str:
    offer = answering.offered(caller, id)
    if not (rows := answering.chosen(offer, reply)):
        dismissed = answering.dismiss(caller, offer)
        return (
            f"Dismissed for a month. {_undo(dismissed)}"
            if dismissed
            else "The user has already decided on this."
        )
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


def adopt(caller: Caller, id: str, file: Choice | None) -> str:
    notebook = Notebook(caller)
    note = notebook.get(id)
    if note.kind == "task":
        added = tasks.apply(Checkout.of(caller), id, file)
        return f"Added to {added.file}. Run it with `mise run {added.name}`."
    if note.kind == "rule" and note.draft:
        written = decisions.adopt_rule(caller, id, note.draft.name, author="agent")
        return "\n".join((f"Wrote {written.path}, in warn mode.", *written.warnings))
    decisions.adopt(notebook, id)
    return f"Adopted {id}."


def dismiss(caller: Caller, id: str) -> str:
    decisions.dismiss(Notebook(caller), id)
    return f"Dismissed {id}."
