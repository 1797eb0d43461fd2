"""Taking a section out of an instruction file, or putting a shorter one in its place."""

from __future__ import annotations

import re
from pathlib import Path

from jouet.context import sections
from jouet.errors import Precondition
from jouet.records import Record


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
        now = {section.title: section for section in sections.split(text)}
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
            at = 0 if now and self.title == sections.UNTITLED else len(text)
        else:
            raise Precondition(f"the sections around {self.title} have gone from {path}")
        head, tail = text[:at], text[at:]
        return _ended(head) + (_ended(self.old) if tail else self.old) + tail


def cut(text: str, section: sections.Section, shorter: str = "") -> tuple[str, Cut]:
    """`text` with `shorter` in the place of `section`, in the section's own line ends."""
    new = shorter and _ending_as(section.text, re.sub(r"\r?\n", _newline(section.text), shorter))
    edited = text[: section.start] + new + text[section.end :]
    left = sections.split(edited)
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
