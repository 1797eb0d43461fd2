"""Making the change that was previewed, and recording the decision."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from jouet import files
from jouet.caller import Caller
from jouet.context import decisions
from jouet.context.actions import undos
from jouet.context.actions.edits import Edit, Preview, read_exactly
from jouet.context.decisions import Decision
from jouet.errors import Precondition, Usage
from jouet.locks import locked

if TYPE_CHECKING:
    from jouet.context.rows.row import Row


def apply(caller: Caller, preview: Preview, *, via: str) -> Decision:
    """Make every edit, or none if a file is no longer as it was previewed."""
    with locked(decisions.folder(caller) / "files.lock", decisions.PATIENCE_SECONDS):
        for edit in preview.edits:
            _check(edit)
        if preview.reverts is not None:
            return _revert(caller, preview.reverts, preview.edits)
        # The way back is on disk before any file is touched, so a kill loses nothing.
        decision = decisions.record(caller, preview.rows, preview.action, via, "unfinished")
        undos.save(caller, decision.number, preview.edits)
        _write(preview.edits)
        return decisions.update(caller, decision.number, state="applied")


def dismiss(caller: Caller, rows: Sequence[Row], via: str) -> Decision:
    """Keep `rows` from being suggested for a month."""
    if not rows:
        raise Usage("name at least one row", hint="`jouet context` lists them")
    distinct = list({row.key: row for row in rows}.values())
    return decisions.record(caller, distinct, "dismiss", via, "dismissed")


def _check(edit: Edit) -> None:
    if edit.path.is_symlink() or read_exactly(edit.path) != edit.old:
        problem = f"{edit.path} has changed since the preview, so nothing was written"
        raise Precondition(problem, hint="preview it again")
    folder = next(folder for folder in edit.path.parents if folder.exists())
    if not os.access(folder, os.W_OK):
        raise Precondition(f"{folder} is read-only, so nothing was written")


def _revert(caller: Caller, number: int, edits: list[Edit]) -> Decision:
    if not decisions.get(caller, number).revertible:
        raise Precondition(f"decision {number} is reverted already")
    _write(edits)
    for undo in undos.load(caller, number):
        for folder in undo.created:
            with suppress(OSError):  # It stays if anything is in it.
                Path(folder).rmdir()
    decision = decisions.update(caller, number, state="reverted", reverted_at=decisions.now(caller))
    undos.place(caller, number).unlink(missing_ok=True)
    return decision


def _write(edits: list[Edit]) -> None:
    for edit in edits:
        if edit.new is None:
            edit.path.unlink()
        else:
            files.replace(edit.path, edit.new.encode())
