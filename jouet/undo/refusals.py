"""Say why a turn can't be undone here and what to do instead, and what is left for git to do."""

from __future__ import annotations

import shlex

from jouet.base.errors import Precondition
from jouet.base.text import printable, unicode
from jouet.snapshots.turns import head_moves
from jouet.snapshots.turns.record import Turn
from jouet.store.checkout import Checkout
from jouet.undo.timeline import Timeline

SHORT = 12


def export_hint(turn: Turn) -> str:
    return (
        f"`jouet undo {turn.id} --to ../before-{turn.id}` writes its files, as they were before "
        "it, into a new folder"
    )


def check(timeline: Timeline, turn: Turn) -> None:
    """Raise `Precondition` unless putting files back is a right way to undo this turn."""

    def refusal(cause: str, instead: str = "") -> Precondition:
        hint = ". ".join(filter(None, (instead, export_hint(turn))))
        return Precondition(printable(unicode(f"can't undo turn {turn.id}: {cause}")), hint=hint)

    before = (turn.head_before or "")[:SHORT]
    if not timeline.is_here(turn):
        raise refusal(f"it ran in another worktree, {turn.worktree}", "run this there if it exists")
    if operation := head_moves.operation(timeline.checkout.repository):
        instead = f"finish it, or give it up with `git {operation} --abort`"
        raise refusal(f"a {operation} is in progress", instead)
    if turn.operation:
        instead = f"`git reflog` shows where HEAD was before the {turn.operation}"
        raise refusal(f"a {turn.operation} was in progress during it", instead)
    if not turn.moved_by or timeline.is_back_before(turn):
        return
    then = ", and then its own files can be undone" if turn.files else ""
    if turn.branch_before != turn.branch_after or turn.moved_by == "checkout":
        old, new = (name or "a detached HEAD" for name in (turn.branch_before, turn.branch_after))
        raise refusal(f"it switched from {old} to {new}", f"`{switch_back(turn)}` goes back{then}")
    cause = f"it brought in other commits with `git {turn.moved_by}`"
    cause = "it moved HEAD, and the reflog doesn't say how" if turn.moved_by == "?" else cause
    raise refusal(cause, before and f"`git reset --keep {before}` moves the branch back{then}")


def on_another_branch(turn: Turn) -> Precondition:
    """Return the refusal for a turn that has nothing to undo on the branch that is checked out."""
    branch = printable(unicode(shlex.quote(turn.branch_after or "")))
    hint = f"run this after `git switch {branch}`"
    if turn.moved_by:
        hint = f"`git log {branch}` shows any commits that it made"
    message = f"can't undo turn {turn.id} here: it ended on {branch}, and its changes aren't here"
    return Precondition(message, hint=f"{hint}. `jouet undo --list` shows the other turns")


def switch_back(turn: Turn) -> str:
    """Return the command that checks out what was checked out before the turn."""
    if turn.branch_before:
        return printable(f"git switch {unicode(shlex.quote(turn.branch_before))}")
    return f"git switch --detach {(turn.head_before or '')[:SHORT]}"


def git_command(checkout: Checkout, turn: Turn) -> str | None:
    """Return what takes back the commits that the turn made, since an undo moves no branch."""
    repository, old, new = checkout.repository, turn.head_before, turn.head_after
    head = repository.resolve("HEAD")
    if turn.undoes or turn.moved_by or not new or old == new or head == old:
        return None
    if head == new:
        return f"git reset --soft {old[:SHORT]}" if old else "git update-ref -d HEAD"
    if not repository.is_ancestor(new, "HEAD"):
        return None
    # Later commits rest on them, so a new commit has to record the undo.
    return f"git commit -m 'Undo {new[:SHORT]}'"
