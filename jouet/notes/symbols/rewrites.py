"""Normalise the strings, numbers and syntax that several languages write in several ways."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from tree_sitter import Node

from jouet.notes.symbols.language import Piece, Rewrite, text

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


def words(node: Node) -> list[bytes]:
    """A key to sort by that no layout changes."""
    return sorted(re.findall(rb"\w+", re.sub(rb"//.*", b"", text(node))))


def sorting(*types: str) -> Rewrite:
    """Puts each run of such children in order, as a formatter may with imports."""

    def rewrite(node: Node, children: list[Node]) -> Sequence[Piece]:
        runs = groupby(children, lambda child: child.type in types)
        return [n for matches, run in runs for n in (sorted(run, key=words) if matches else run)]

    return rewrite


def has_comma(node: Node) -> bool:
    return any(child.type == "," for child in node.children)


def sequence(node: Node, children: list[Node]) -> Sequence[Piece]:
    """It is the comma that makes a tuple, with or without parentheses."""
    items = bare(children)
    return items if len(items) == 1 and not has_comma(node) else [b",", *items]


def verbatim(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [text(node)]


def lowercase(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [text(node).lower()]


def marked(node: Node, children: list[Node]) -> Sequence[Piece]:
    """For a node whose tokens alone could be another's, as `{}` is an object or a block."""
    return [b"<>", *children]


def unparenthesized(node: Node, children: list[Node]) -> Sequence[Piece]:
    items = bare(children)
    return items if len(items) == 1 else [b"()", *items]


def bare(children: list[Node]) -> list[Node]:
    return [child for child in children if child.type not in ("(", ")")]


def keeping(token: str) -> Rewrite:
    """For the few places where a token that is otherwise ignored has meaning."""

    def rewrite(node: Node, children: list[Node]) -> Sequence[Piece]:
        kept = set(children)
        return [
            token.encode() if child.type == token else child
            for child in node.children
            if child in kept or child.type == token
        ]

    return rewrite
