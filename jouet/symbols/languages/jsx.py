"""JSX, whose text is hashed as it would be rendered."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from jouet.symbols.language import Piece, text
from jouet.symbols.literals import interleaved, joined

TEXT = ("jsx_text", "html_character_reference")
SPACE = re.compile(rb"""\{\s*(" "|' ')\s*\}""")


def rendered(words: bytes) -> bytes:
    """White space that holds a line's end is dropped beside a tag, and is a space elsewhere."""
    first, *lines = words.split(b"\n")
    if not lines:
        return words
    *middle, last = lines
    return b" ".join(filter(None, (first.rstrip(), *map(bytes.strip, middle), last.lstrip())))


def content(node: Node, opening: Node, inside: list[Node], closing: Node) -> Iterator[Piece]:
    holes = [child for child in inside if child.type not in TEXT]
    for piece in interleaved(node, holes, opening.end_byte, closing.start_byte):
        if isinstance(piece, bytes):
            yield rendered(piece)
        elif piece.type != "jsx_expression":
            yield piece
        elif SPACE.fullmatch(text(piece)):
            yield b" "
        elif any(child.type != "comment" for child in piece.named_children):
            yield piece


def element(node: Node, children: list[Node]) -> Sequence[Piece]:
    opening, *inside, closing = children
    pieces = joined(content(node, opening, inside, closing))
    collapsed = (re.sub(b" +", b" ", p) if isinstance(p, bytes) else p for p in pieces)
    return [opening, *collapsed, closing]


def attribute(node: Node, children: list[Node]) -> Sequence[Piece]:
    *name, value = children
    if value.type != "string":
        return children
    return [*name, b'"' + text(value)[1:-1].replace(b"&quot;", b'"').replace(b"&apos;", b"'")]
