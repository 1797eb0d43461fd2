"""Changes to the user's files, drawn up in memory. They may hold secrets, so none is stored."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from jouet import files
from jouet.context.actions import diffs
from jouet.context.actions.cuts import Cut
from jouet.context.actions.flips import Flip
from jouet.errors import Precondition

if TYPE_CHECKING:
    from jouet.context.rows.row import Action, Row

Step = Cut | Flip


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    """With links followed."""
    old: str | None = field(repr=False)
    """The whole file, with its BOM and line ends. None is no file, here and in `new`."""
    new: str | None = field(repr=False)
    steps: tuple[Step, ...] = ()

    @property
    def diff(self) -> str:
        flips = [step for step in self.steps if isinstance(step, Flip)]
        if not flips:
            return diffs.unified(self.path, self.old, self.new)
        ours = {word for flip in flips for word in flip.words}
        old, new = (text and diffs.masked(text, ours) for text in (self.old, self.new))
        return diffs.unified(self.path, old, new)


@dataclass(frozen=True, slots=True)
class Preview:
    edits: list[Edit]
    warnings: list[str] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)
    action: Action = "off"
    reverts: int | None = None
    """The number of the decision that this undoes."""

    @property
    def id(self) -> str:
        """It differs once any of the files has changed."""
        states = [(str(edit.path), digest(edit.old), digest(edit.new)) for edit in self.edits]
        return digest(ascii((self.reverts, states)))[:16]

    @property
    def diff(self) -> str:
        """Safe to show: it holds no secret and no control character."""
        return "\n".join(edit.diff for edit in self.edits)


def digest(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode()).hexdigest()


def read_exactly(path: Path, limit: int = files.MAX_TYPED_BYTES) -> str | None:
    data = files.read_bytes(path, limit)
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError as error:
        raise Precondition(f"{path} is not UTF-8 text; save it as UTF-8") from error
