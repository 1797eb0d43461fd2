"""A markdown file as the sentences that it says."""

from __future__ import annotations

import re
from collections.abc import Iterator

SPAN = re.compile(r"`([^`]+)`")
FENCE = re.compile(r"\s*(?:```|~~~)")
HEADING = re.compile(r"#{1,6}\s")
ITEM = re.compile(r"\s*(?:[-*+>|]\s|\d+[.)]\s|\*\*|---|[a-z_]+:\s)")
# Code spans are matched so that a full stop inside one ends nothing.
END = re.compile(r"`[^`]*`|(?P<stop>(?<!\be\.g)(?<!\bi\.e)[.!?][)\"]?\s)")
LINK = re.compile(r"\[[^][]{0,200}\]\((https?://[^\s()]{1,300})\)")
WHEN_TO_DROP = re.compile(r"(?i)when to (?:drop|remove|delete)")


def sentences(text: str) -> Iterator[str]:
    """What stands under a heading such as "When to drop this" begins with those words."""
    label = ""
    for block in _blocks(text):
        if HEADING.match(block):
            label = "When to drop this: " if WHEN_TO_DROP.search(block) else ""
        block = " ".join(LINK.sub(r"\1", block).replace("**", "").replace("\u2019", "'").split())
        start = 0
        for end in END.finditer(block):
            if end["stop"]:
                yield label + block[start : end.start()]
                start = end.end()
        yield label + block[start:]


def _blocks(text: str) -> Iterator[str]:
    """Paragraphs, headings and list items, each on one line. Fenced code is left out."""
    lines: list[str] = []
    fenced = False
    for line in text.splitlines():
        fence = bool(FENCE.match(line))
        fenced ^= fence
        ends = fence or not line.strip() or HEADING.match(line) or ITEM.match(line)
        if lines and (ends or HEADING.match(lines[0])):
            yield " ".join(lines)
            lines = []
        if line.strip() and not (fenced or fence):
            lines.append(line)
    if lines:
        yield " ".join(lines)
