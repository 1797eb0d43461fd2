"""What a shorter section must keep, as far as a program can tell. The user reads the rest."""

from __future__ import annotations

from collections.abc import Iterator

from jouet.context import sections
from jouet.redact import holds_secret
from jouet.text import code, shorten, some

MAX_QUOTED = 60
FOLLOWER = "\n\n# Next\n"


def fault(old: str, new: str) -> str | None:
    """Why `new` can't stand for `old`. Both have Unix line ends, and no blank lines around them."""
    if not new:
        return "is empty"
    if len(new) >= len(old):
        return f"is not shorter: it has {len(new)} characters, and had {len(old)}"
    if holds_secret(new):
        return "holds a secret"
    if any(not char.isprintable() and char not in old for char in set(new) - set("\n\t")):
        return "holds an invisible character"
    if _headings(new) != _headings(old):
        return "must keep its heading, and have no other"
    if _headings(new + FOLLOWER) != _headings(old + FOLLOWER):
        return "leaves a block open, which would swallow the sections below it"
    if any(_headings(new)) and not _has_body(new):
        return "has nothing but its heading"
    kept = set(_code(new))
    if lost := [piece for piece in dict.fromkeys(_code(old)) if piece not in kept]:
        return f"drops {some([code(shorten(piece, MAX_QUOTED)) for piece in lost])}"
    return None


def _headings(text: str) -> list[str]:
    """The first line of each section, which shows its level too. Empty for one with no title."""
    return [
        "" if one.title == sections.UNTITLED else one.text.partition("\n")[0].strip()
        for one in sections.split(text)
    ]


def _has_body(text: str) -> bool:
    return bool(text.partition("\n")[2].strip("=-\n "))


def _code(text: str) -> Iterator[str]:
    """Each code span, and each line of a code block."""
    from markdown_it import MarkdownIt

    for block in MarkdownIt("commonmark").parse(text):
        for token in (block, *(block.children or ())):
            if token.type in ("code_inline", "code_block", "fence"):
                yield from filter(None, map(str.strip, token.content.splitlines()))
