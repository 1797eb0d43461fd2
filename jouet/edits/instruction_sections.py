"""Split an instruction file into sections, one for each heading, and cut or restore one."""

from __future__ import annotations

import re
from collections import Counter
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from jouet.base.documents import BOM, FRONT_MATTER, newline_of
from jouet.base.errors import Precondition
from jouet.base.records import Record

UNTITLED = "(no heading)"

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


class Section(NamedTuple):
    title: str
    """Unique in its file: the second `Tests` is `Tests (2)`."""
    start: int
    end: int
    text: str
    """`whole[start:end]`, with its heading and its own line ends."""


def split(text: str) -> list[Section]:
    """In order, and never overlapping. A BOM and front matter belong to no section."""
    begin = int(text.startswith(BOM))
    if front := re.compile(FRONT_MATTER).match(text, begin):
        begin = front.end()
    marks = [(begin, UNTITLED), *((begin + at, title) for at, title in _headings(text[begin:]))]
    sections, taken, repeats = [], set[str](), Counter[str]()
    for (start, heading), (end, _) in pairwise([*marks, (len(text), "")]):
        if not text[start:end].strip():
            continue
        title = heading
        while title in taken:
            repeats[heading] += 1
            title = f"{heading} ({repeats[heading] + 1})"
        taken.add(title)
        sections.append(Section(title, start, end, text[start:end]))
    return sections


def _headings(text: str) -> list[tuple[int, str]]:
    """Where each begins. One inside a list or a quotation starts no section."""
    from markdown_it import MarkdownIt

    offsets = [0, *accumulate(map(len, LINE.findall(text)))]
    tokens = MarkdownIt("commonmark").disable(["inline", "text_join"]).parse(text)
    return [
        (offsets[opening.map[0]], " ".join(inline.content.split()) or UNTITLED)
        for opening, inline in pairwise(tokens)
        if opening.type == "heading_open" and opening.level == 0 and opening.map
    ]


class Cut(Record, frozen=True, tag="cut"):
    """One section that was removed or shortened, and what it takes to put it back."""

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
        now = {section.title: section for section in split(text)}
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
            at = 0 if now and self.title == UNTITLED else len(text)
        else:
            raise Precondition(f"the sections around {self.title} have gone from {path}")
        head, tail = text[:at], text[at:]
        return _ended(head) + (_ended(self.old) if tail else self.old) + tail


def cut(text: str, section: Section, shorter: str = "") -> tuple[str, Cut]:
    """`text` with `shorter` in the place of `section`, in the section's own line ends."""
    new = shorter and _ending_as(section.text, re.sub(r"\r?\n", newline_of(section.text), shorter))
    edited = text[: section.start] + new + text[section.end :]
    left = split(edited)
    above = next((one.title for one in reversed(left) if one.start < section.start), None)
    below = next((one.title for one in left if one.start >= section.start + len(new)), None)
    namesake = any(one.title == section.title for one in left)
    return edited, Cut(section.title, section.start, section.text, new, above, below, namesake)


def _ending_as(model: str, text: str) -> str:
    return text.rstrip() + model[len(model.rstrip()) :]


def _ended(text: str) -> str:
    return text if text in ("", BOM) or text.endswith("\n") else text + newline_of(text)
