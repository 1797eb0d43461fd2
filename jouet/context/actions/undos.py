"""What it takes to revert a decision, kept where only the user can read it.

A section that was cut is kept as it was, secrets and all, or it couldn't be put back.
"""

from __future__ import annotations

from pathlib import Path

import msgspec

from jouet import files
from jouet.caller import Caller
from jouet.context import decisions
from jouet.context.actions.edits import Edit, Step, digest
from jouet.errors import Precondition
from jouet.records import Record


class Undo(Record, frozen=True):
    path: str
    before: str
    """The digest of the file before the edit. Empty if there was no file."""
    after: str
    steps: tuple[Step, ...]
    created: tuple[str, ...] = ()
    """The file and the folders around it that we made, the innermost first."""


def save(caller: Caller, number: int, edits: list[Edit]) -> None:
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
