"""Apply a previewed change and record the decision, or work out how to revert one."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, Usage
from jouet.base.locks import locked
from jouet.context import decisions
from jouet.context.actions.previewing import Preview
from jouet.context.decisions import Decision
from jouet.edits.changes import Edit, Undo, digest, refuse_stale

if TYPE_CHECKING:
    from jouet.context.rows.row import Row


def save(caller: Caller, number: int, edits: list[Edit]) -> None:
    """Keep what it takes to revert a decision, where only the user can read it."""
    # Whichever decision is the last to leave a file that we made takes it away.
    made = {
        path
        for file in decisions.folder(caller).glob("*.undo")
        for undo in _decode(file)
        for path in undo.created
    }
    undos = [
        Undo(str(edit.path), digest(edit.old), digest(edit.new), edit.steps, _created(edit, made))
        for edit in edits
    ]
    place(caller, number).touch(mode=0o600)
    files.replace(place(caller, number), msgspec.json.encode(undos))


def load(caller: Caller, number: int) -> list[Undo]:
    """Nothing for a decision that touched no file."""
    return _decode(place(caller, number))


def place(caller: Caller, number: int) -> Path:
    return decisions.folder(caller) / f"{number}.undo"


def _decode(file: Path) -> list[Undo]:
    try:
        return msgspec.json.decode(file.read_bytes() or b"[]", type=list[Undo])
    except FileNotFoundError:
        return []
    except msgspec.DecodeError as error:
        raise Precondition(f"{file} is damaged: {error}", hint="correct or remove it") from error


def _created(edit: Edit, made: set[str]) -> tuple[str, ...]:
    paths = (edit.path, *edit.path.parents)
    return tuple(str(path) for path in paths if str(path) in made or not path.exists())


# Working out how to take a decision back. `apply` makes that change, like any other.


def revert_preview(caller: Caller, number: int) -> Preview:
    """It has no edits for a dismissal, or where the user has undone the change by hand."""
    decision = decisions.get(caller, number)
    if decision.state == "pending":
        hint = f"`jouet context revert {number}` closes it"
        raise Precondition(f"decision {number} waits in a pull request", hint=hint)
    if not decision.revertible:
        raise Precondition(f"decision {number} is {decision.state} already")
    kept, edits, warnings = load(caller, number), [], []
    if decision.state == "applied" and not kept:
        raise Precondition(f"nothing is kept on this machine to revert decision {number} with")
    for undo in kept:
        try:
            edit = undo.edit()
        except Precondition as error:
            hint = f"nothing was changed; what was cut is kept in {place(caller, number)}"
            raise Precondition(error.message, hint=hint) from error
        if edit.new != edit.old:
            edits.append(edit)
            if digest(edit.old) != undo.after:
                warnings.append(f"{edit.path} has changed since, and those changes stay")
    if decision.branch and not edits:
        raise Precondition(f"the change of decision {number} isn't in these files", hint="pull it")
    return Preview(edits, warnings, reverts=number)


def apply(caller: Caller, preview: Preview, *, via: str) -> Decision:
    """Make every edit, or none if a file is no longer as it was previewed."""
    with locked(decisions.folder(caller) / "files.lock", decisions.PATIENCE_SECONDS):
        refuse_stale(preview.edits)
        for edit in preview.edits:
            _check(edit)
        if preview.reverts is not None:
            return _revert(caller, preview.reverts, preview.edits)
        # The way back is on disk before any file is touched, so a kill loses nothing.
        decision = decisions.record(caller, preview.rows, preview.action, via, "unfinished")
        save(caller, decision.number, preview.edits)
        for edit in preview.edits:
            edit.write()
        return decisions.update(caller, decision.number, state="applied")


def dismiss(caller: Caller, rows: Sequence[Row], via: str) -> Decision:
    """Keep `rows` from being suggested for a month."""
    if not rows:
        raise Usage("name at least one row", hint="`jouet context` lists them")
    distinct = list({row.key: row for row in rows}.values())
    return decisions.record(caller, distinct, "dismiss", via, "dismissed")


def _check(edit: Edit) -> None:
    if edit.path.is_symlink():  # The preview followed every link.
        raise Precondition(f"{edit.path} has become a link, so nothing was written")
    folder = next(folder for folder in edit.path.parents if folder.exists())
    if not os.access(folder, os.W_OK):
        raise Precondition(f"{folder} is read-only, so nothing was written")


def _revert(caller: Caller, number: int, edits: list[Edit]) -> Decision:
    if not decisions.get(caller, number).revertible:
        raise Precondition(f"decision {number} is reverted already")
    for edit in edits:
        edit.write()
    for undo in load(caller, number):
        for folder in undo.created:
            with suppress(OSError):  # It stays if anything is in it.
                Path(folder).rmdir()
    decision = decisions.update(caller, number, state="reverted", reverted_at=decisions.now(caller))
    place(caller, number).unlink(missing_ok=True)
    return decision
