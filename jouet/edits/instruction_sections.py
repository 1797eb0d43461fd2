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


class Splice(NamedTuple):
    """It puts `text` in the place of the characters from `start` to `end`."""

    start: int
    end: int
    text: str

    def apply(self, whole: str) -> str:
        return whole[: self.start] + self.text + whole[self.end :]

    @property
    def growth(self) -> int:
        return len(self.text) - (self.end - self.start)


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
        return self.way_back().apply(text)

    def undo_amid_changes(self, text: str, path: Path) -> str:
        back = self.way_back_amid_changes(text, path)
        return back.apply(text) if back else text

    def way_back(self) -> Splice:
        return Splice(self.at, self.at + len(self.new), self.old)

    def way_back_amid_changes(self, text: str, path: Path) -> Splice | None:
        """Return None if the section is back already."""
        now = {section.title: section for section in split(text)}
        if any(section.text.rstrip() == self.old.rstrip() for section in now.values()):
            return None
        if self.new:
            same = [one for one in now.values() if one.text.rstrip() == self.new.rstrip()]
            if len(same) != 1:
                raise Precondition(f"{self.title} in {path} has been edited since it was shortened")
            return Splice(same[0].start, same[0].end, _ending_as(same[0].text, self.old))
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
        line_end = _ended(text[:at])[at:]
        return Splice(at, at, line_end + (_ended(self.old) if text[at:] else self.old))


def cut(text: str, section: Section, shorter: str = "") -> tuple[str, Cut]:
    """`text` with `shorter` in the place of `section`, in the section's own line ends."""
    new = shorter and _ending_as(section.text, re.sub(r"\r?\n", newline_of(section.text), shorter))
    return cut_at(text, section.title, Splice(section.start, section.end, new))


def cut_at(text: str, title: str, splice: Splice) -> tuple[str, Cut]:
    start, end, new = splice
    edited = splice.apply(text)
    left = split(edited)
    above = next((one.title for one in reversed(left) if one.start < start), None)
    below = next((one.title for one in left if one.start >= start + len(new)), None)
    namesake = any(one.title == title for one in left)
    return edited, Cut(title, start, text[start:end], new, above, below, namesake)


def _ending_as(model: str, text: str) -> str:
    return text.rstrip() + model[len(model.rstrip()) :]


def _ended(text: str) -> str:
    return text if text in ("", BOM) or text.endswith("\n") else text + newline_of(text)
