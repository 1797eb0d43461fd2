"""Split an instruction file into sections, one for each heading."""

from __future__ import annotations

import re
from collections import Counter
from itertools import accumulate, pairwise
from typing import NamedTuple

UNTITLED = "(no heading)"

LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
# Asking for a key tells front matter from text between two horizontal rules.
FRONT_MATTER = re.compile(r"---[ \t]*\r?\n[\w-]+:.*?^---[ \t]*(?:\r?\n|\Z)", re.S | re.M)


class Section(NamedTuple):
    title: str
    """Unique in its file: the second `Tests` is `Tests (2)`."""
    start: int
    end: int
    text: str
    """`whole[start:end]`, with its heading and its own line ends."""


def split(text: str) -> list[Section]:
    """In order, and never overlapping. A BOM and front matter belong to no section."""
    begin = int(text.startswith("\ufeff"))
    if front := FRONT_MATTER.match(text, begin):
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
