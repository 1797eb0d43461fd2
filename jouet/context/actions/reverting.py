"""Working out how to take a decision back. `apply` makes that change, like any other."""

from __future__ import annotations

from pathlib import Path

from jouet.caller import Caller
from jouet.context import decisions
from jouet.context.actions import undos
from jouet.context.actions.edits import Edit, Preview, digest, read_exactly
from jouet.errors import Precondition


def revert_preview(caller: Caller, number: int) -> Preview:
    """It has no edits for a dismissal, or where the user has undone the change by hand."""
    decision = decisions.get(caller, number)
    if decision.state == "pending":
        hint = f"`jouet context revert {number}` closes it"
        raise Precondition(f"decision {number} waits in a pull request", hint=hint)
    if not decision.revertible:
        raise Precondition(f"decision {number} is {decision.state} already")
    kept, edits, warnings = undos.load(caller, number), [], []
    if decision.state == "applied" and not kept:
        raise Precondition(f"nothing is kept on this machine to revert decision {number} with")
    for undo in kept:
        path = Path(undo.path)
        now = read_exactly(path)
        try:
            restored = _restored(undo, now)
        except Precondition as error:
            hint = f"nothing was changed; what was cut is kept in {undos.place(caller, number)}"
            raise Precondition(error.message, hint=hint) from error
        if restored != now:
            edits.append(Edit(path, now, restored, undo.steps))
            if digest(now) != undo.after:
                warnings.append(f"{path} has changed since, and those changes stay")
    if decision.branch and not edits:
        raise Precondition(f"the change of decision {number} isn't in these files", hint="pull it")
    return Preview(edits, warnings, reverts=number)


def _restored(undo: undos.Undo, now: str | None) -> str | None:
    if digest(now) == undo.before:
        return now
    untouched, text = digest(now) == undo.after, now or ""
    for step in reversed(undo.steps):
        text = step.undo(text) if untouched else step.undo_amid_changes(text, Path(undo.path))
    if (now is None or undo.path in undo.created) and text.strip() in ("", "{}"):
        return None
    if now is None:
        raise Precondition(f"{undo.path} has been removed since")
    return text
