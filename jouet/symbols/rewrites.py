"""Rewrites that several languages share."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import groupby

from tree_sitter import Node

from jouet.symbols.language import Piece, Rewrite, text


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
