"""One spelling for a string or a number that can be written in several ways."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from jouet.symbols.language import Piece, text

ESCAPE = re.compile(rb"\\(x\w\w|u\w{4}|U\w{8}|N\{[^}]*\}|.)", re.DOTALL)
DECIMAL = re.compile(rb"([\d_]*)(?:(\.)([\d_]*?)0*)?(?:e\+?(-?[\d_]+))?([a-z]\w*)?")


def unescaped(content: bytes) -> bytes:
    """A string's content, whichever quotes were around it and whatever the case of its escapes."""

    def respell(escape: re.Match[bytes]) -> bytes:
        code = escape[1]
        return code if code in b"'\"" else b"\\" + code[:1] + code[1:].lower()

    return ESCAPE.sub(respell, content) if b"\\" in content else content


def interleaved(node: Node, holes: Iterable[Node], start: int, end: int) -> Iterator[Piece]:
    """The text of `node` between two offsets in the file, with each of `holes` as a node."""
    whole, origin = text(node), node.start_byte
    for hole in holes:
        yield whole[start - origin : hole.start_byte - origin]
        yield hole
        start = hole.end_byte
    yield whole[start - origin : end - origin]


def joined(pieces: Iterable[Piece]) -> list[Piece]:
    """Runs of text as one piece each, marked so that none reads as code."""
    result: list[Piece] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, bytes)):
        if not is_text:
            result.extend(run)
        elif content := b"".join(piece for piece in run if isinstance(piece, bytes)):
            result.append(b'"' + content)
    return result


def number(node: Node, children: list[Node], *, point: bytes = b".") -> Sequence[Piece]:
    """`1.`, `1.0` and `1.00` are one number. Without a `point`, so is `1`."""
    spelled = text(node).lower()
    match = DECIMAL.fullmatch(spelled)
    if not match or not (match[2] or match[4]):
        return [spelled]
    whole, _, fraction, exponent, suffix = match.groups(b"")
    exponent = b"e" + exponent if exponent.strip(b"-0") else b""
    return [(whole or b"0") + (b"." + fraction if fraction else point) + exponent + suffix]
