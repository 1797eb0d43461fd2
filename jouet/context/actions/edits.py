"""Draw up changes to the user's files in memory, and show them as diffs.

They may hold secrets, so none is stored.
"""

from __future__ import annotations

import hashlib
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from jouet.base import files
from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.text import diff, unicode
from jouet.context import instruction_sections
from jouet.context.actions.toggle_setting import Flip

if TYPE_CHECKING:
    from jouet.context.row import Action, Row


class Cut(Record, frozen=True, tag="cut"):
    title: str
    at: int
    old: str
    new: str
    above: str | None = None
    """The titles on either side, by which a removed section finds its place in a changed file."""
    below: str | None = None
    namesake: bool = False
    """Another section had this title once the cut was made."""

    def undo(self, text: str) -> str:
        """In the very text that the cut left."""
        return text[: self.at] + self.old + text[self.at + len(self.new) :]

    def undo_amid_changes(self, text: str, path: Path) -> str:
        now = {section.title: section for section in instruction_sections.split(text)}
        if any(section.text.rstrip() == self.old.rstrip() for section in now.values()):
            return text
        if self.new:
            same = [one for one in now.values() if one.text.rstrip() == self.new.rstrip()]
            if len(same) != 1:
                raise Precondition(f"{self.title} in {path} has been edited since it was shortened")
            return text[: same[0].start] + _ending_as(same[0].text, self.old) + text[same[0].end :]
        if self.title in now and not self.namesake:
            raise Precondition(f"{path} has another section named {self.title} by now")
        if self.below in now:
            at = now[self.below].start
        elif self.above in now:
            at = now[self.above].end
        elif not (self.above or self.below):
            at = 0 if now and self.title == instruction_sections.UNTITLED else len(text)
        else:
            raise Precondition(f"the sections around {self.title} have gone from {path}")
        head, tail = text[:at], text[at:]
        return _ended(head) + (_ended(self.old) if tail else self.old) + tail


def cut(text: str, section: instruction_sections.Section, shorter: str = "") -> tuple[str, Cut]:
    """`text` with `shorter` in the place of `section`, in the section's own line ends."""
    new = shorter and _ending_as(section.text, re.sub(r"\r?\n", _newline(section.text), shorter))
    edited = text[: section.start] + new + text[section.end :]
    left = instruction_sections.split(edited)
    above = next((one.title for one in reversed(left) if one.start < section.start), None)
    below = next((one.title for one in left if one.start >= section.start + len(new)), None)
    namesake = any(one.title == section.title for one in left)
    return edited, Cut(section.title, section.start, section.text, new, above, below, namesake)


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _ending_as(model: str, text: str) -> str:
    return text.rstrip() + model[len(model.rstrip()) :]


def _ended(text: str) -> str:
    return text if text in ("", "\ufeff") or text.endswith("\n") else text + _newline(text)


# Diffs for people to read. They are never applied, so they can leave secrets out.

HIDDEN = "…"
# The strings, comments and long numbers of JSON and of TOML.
LITERAL = re.compile(
    r"""(?P<string> "{3}(?:\\.|[^\\])*?"{3,5} | '{3}.*?'{3,5} | "(?:[^"\\\n]|\\.)*+" | '[^'\n]*' )
        (?P<key> [ \t]*[:=] )?
      | (?P<comment> \#|// ) [^\r\n]* | (?P<block> /\* ) .*? \*/ | \b\d{4,}\b""",
    re.VERBOSE | re.DOTALL,
)


def unified(path: Path, old: str | None, new: str | None) -> str:
    was, now = ("/dev/null" if text is None else unicode(path) for text in (old, new))
    return diff(_lines(old), _lines(new), was, now)


def masked(settings: str, ours: Collection[str]) -> str:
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


def _lines(text: str | None) -> list[str]:
    return redact((text or "").removeprefix("\ufeff")).splitlines()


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
            return unified(self.path, self.old, self.new)
        ours = {word for flip in flips for word in flip.words}
        old, new = (text and masked(text, ours) for text in (self.old, self.new))
        return unified(self.path, old, new)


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
