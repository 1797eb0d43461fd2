"""Deciding a wind note. Each kind is adopted by the function that its command calls."""

from __future__ import annotations

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.wind import decisions, tasks
from jouet.wind.notebook import Notebook
from jouet.wind.tasks.mise import Choice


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
