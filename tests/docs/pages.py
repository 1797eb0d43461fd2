"""The manual's pages, and what they hold."""

import re
from collections import Counter
from functools import cache
from itertools import pairwise

from markdown_it import MarkdownIt

from tests.docs.console import examples
from tests.support.sandbox import PROJECT

PAGES = sorted([*PROJECT.glob("*.md"), *(PROJECT / "docs").rglob("*.md")])


def links(page):
    found = (token.attrs.get("href") or token.attrs.get("src") for token in _inline(page))
    return [link for link in found if link and ":" not in link]


def anchors(page):
    """As GitHub makes them, with a number after a repeated heading's."""
    seen = Counter()
    for opening, heading in pairwise(_blocks(page)):
        if opening.type == "heading_open":
            text = "".join(token.content for token in heading.children)
            slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def shell_lines(page):
    """Code spans, the lines of shell blocks, and the commands of examples."""
    yield from (token.content for token in _inline(page) if token.type == "code_inline")
    for block in _blocks(page):
        if block.type == "fence" and block.info in ("", "sh"):
            yield from block.content.replace("\\\n", "").splitlines()
    yield from (example.command.replace("\\\n", "") for example in examples(page.read_text()))


@cache
def _blocks(page):
    return MarkdownIt().enable("table").parse(page.read_text())


def _inline(page):
    return [token for block in _blocks(page) for token in block.children or ()]
