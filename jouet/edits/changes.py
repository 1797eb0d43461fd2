"""Preview, apply and revert changes to a user's files.

An `Edit` holds whole files, which may hold secrets, so it is never stored. An `Undo` is.
"""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jouet.base import files
from jouet.base.documents import BOM
from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.text import diff, unicode
from jouet.edits.instruction_sections import Cut
from jouet.edits.toggle_setting import Flip

# An agent may keep its own state in the file that holds its settings.
MAX_SETTINGS_BYTES = 64 << 20
HIDDEN = "…"
# The strings, comments and long numbers of JSON and of TOML.
LITERAL = re.compile(
    r"""(?P<string> "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*' )
        (?P<key> [ \t]*[:=] )?
      | (?P<comment> \#|// ) [^\r\n]* | (?P<block> /\* ) .*? \*/ | \b\d{4,}\b""",
    re.VERBOSE | re.DOTALL,
)


Step = Cut | Flip


@dataclass(frozen=True, slots=True)
class Edit:
    path: Path
    old: str | None = field(repr=False)
    """The whole file, with its BOM and line ends. None is no file, here and in `new`."""
    new: str | None = field(repr=False)
    steps: tuple[Step, ...] = field(default=(), kw_only=True)

    @property
    def action(self) -> str:
        return "create" if self.old is None else "remove" if self.new is None else "edit"

    @property
    def target(self) -> Path:
        return real_path(self.path)

    @property
    def diff(self) -> str:
        """This is for people to read. It leaves secrets out, and so can't be applied."""
        texts = [self.old, self.new]
        was, now = ("/dev/null" if text is None else unicode(self.path) for text in texts)
        if ours := {word for step in self.steps if isinstance(step, Flip) for word in step.words}:
            texts = [text and _masked(text, ours) for text in texts]
        old, new = (redact((text or "").removeprefix(BOM)).splitlines() for text in texts)
        return diff(old, new, was, now)

    def is_stale(self) -> bool:
        return not _holds(self.path, self.old)

    def write(self) -> None:
        _put(self.target, self.new)

    def roll_back(self) -> None:
        """Restore a file that existed before, if it holds just what this edit wrote."""
        if self.old is not None and _holds(self.path, self.new):
            _put(self.target, self.old)


def refuse_stale(edits: Sequence[Edit]) -> None:
    """Call this before writing any edit. Of several to one file, the first must fit it."""
    for edit in {edit.target: edit for edit in reversed(edits)}.values():
        if edit.is_stale():
            problem = f"{edit.path} has changed since the preview, so nothing was written"
            raise Precondition(problem, hint="run this again")


class Undo(Record, frozen=True):
    """What it takes to revert an edit. A section that was cut is kept whole, secrets and all."""

    path: str
    before: str
    """The digest of the file before the edit. Empty if there was no file."""
    after: str
    steps: tuple[Step, ...]
    created: tuple[str, ...] = ()
    """The file and the folders around it that we made, the innermost first."""

    def restored(self, now: str | None) -> str | None:
        """Return the file without this edit, and with any change that was made since."""
        if digest(now) == self.before:
            return now
        untouched, text = digest(now) == self.after, now or ""
        for step in reversed(self.steps):
            text = step.undo(text) if untouched else step.undo_amid_changes(text, Path(self.path))
        if (now is None or self.path in self.created) and text.strip() in ("", "{}"):
            return None
        if now is None:
            raise Precondition(f"{self.path} has been removed since")
        return text


def read_exactly(path: Path, limit: int = files.MAX_TYPED_BYTES) -> str | None:
    """Return a file's text with its BOM and line ends, or None if there is no file."""
    data = files.read_bytes(path, limit)
    try:
        return None if data is None else data.decode()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Precondition(f"{path}:{line}: not UTF-8 text", hint="save it as UTF-8") from error


def digest(text: str | None) -> str:
    return "" if text is None else hashlib.sha256(text.encode()).hexdigest()


def real_path(path: Path | str) -> Path:
    return Path(os.path.realpath(path))


def as_text(data: bytes | None) -> str | None:
    """Decode any bytes so that an edit writes the same ones back."""
    return None if data is None else data.decode(errors="surrogateescape")


def _holds(path: Path, text: str | None) -> bool:
    return as_text(files.read_bytes(path, MAX_SETTINGS_BYTES)) == text


def _put(path: Path, text: str | None) -> None:
    if text is None:
        path.unlink()
    else:
        files.replace(path, text.encode(errors="surrogateescape"))


def _masked(settings: str, ours: Collection[str]) -> str:
    """A settings file with its keys, and no value or comment but `ours`.

    No pattern knows every secret, and any value beside our change may be one.
    """

    def mask(literal: re.Match[str]) -> str:
        if literal["key"] or (literal["string"] and literal["string"][1:-1] in ours):
            return literal[0]
        mark = literal["comment"] or literal["block"]
        shown = f"{mark} {HIDDEN}" if mark else f'"{HIDDEN}"' if literal["string"] else HIDDEN
        return shown + "\n" * literal[0].count("\n")

    return LITERAL.sub(mask, settings)
