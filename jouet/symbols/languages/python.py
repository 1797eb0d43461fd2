"""Python, as black and ruff may lay it out."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import groupby

import tree_sitter_python
from tree_sitter import Node

from jouet.symbols.language import (
    Language,
    Piece,
    Site,
    field,
    has_comma,
    named,
    sequence,
    spelling,
    text,
    unparenthesized,
)
from jouet.symbols.literals import interleaved, joined, number, unescaped

PATTERNS = ("pattern_list", "tuple_pattern", "list_pattern", "list_splat_pattern")


def assignment(node: Node) -> Iterator[Site]:
    targets = []
    link: Node | None = node
    while link and link.type == node.type:
        targets.append(field(link, "left"))
        link = field(link, "right")
    for target in targets:
        if target and target.type == "identifier":
            yield Site(spelling(target), node)
        elif target and target.type in PATTERNS:
            targets.extend(target.named_children)


def alias(node: Node) -> Iterator[Site]:
    if name := field(node, "left"):
        yield Site(spelling(name).partition("[")[0].strip(), node)


def prefix(string: Node) -> bytes:
    """An `f` is told by what is interpolated, and a `u` means nothing."""
    return bytes(sorted(text(string.children[0]).lower().translate(None, b"fu'\"")))


def content(string: Node) -> Iterator[Piece]:
    start, *inside, end = string.children
    letters = text(start).lower()
    holes = [child for child in inside if child.type == "interpolation"]
    for piece in interleaved(string, holes, start.end_byte, end.start_byte):
        if isinstance(piece, bytes):
            if b"f" in letters or b"t" in letters:
                piece = piece.replace(b"{{", b"{").replace(b"}}", b"}")
            if b"r" not in letters:
                piece = unescaped(piece)
        yield piece


def strings(node: Node, children: list[Node]) -> Sequence[Piece]:
    pieces: list[Piece] = []
    for letters, run in groupby([node] if node.type == "string" else children, prefix):
        pieces += [letters + b"'", *joined(piece for string in run for piece in content(string))]
    return pieces


def interpolation(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`{x = }` prints its own text, spaces included."""
    return [text(node)] if any(child.type == "=" for child in children) else children


def format_specifier(node: Node, children: list[Node]) -> Sequence[Piece]:
    return joined(interleaved(node, node.named_children, node.start_byte, node.end_byte))


def is_docstring(statement: Node) -> bool:
    if statement.type != "expression_statement" or statement.child_count != 1:
        return False
    value = statement.children[0]
    return value.type == "string" and all(part.type != "interpolation" for part in value.children)


def block(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [child for child in children if not is_docstring(child)]


def subscript(node: Node, children: list[Node]) -> Sequence[Piece]:
    brackets = [child.type for child in children[-3:]]
    return [*children, b"tuple"] if brackets[0] == "[" and has_comma(node) else children


def class_definition(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [c for c in children if c.type != "argument_list" or c.child_count > 2]


PYTHON = Language(
    grammar=tree_sitter_python.language,
    definers={
        "function_definition": named("body", local=True),
        "class_definition": named("body"),
    },
    variables={
        "assignment": assignment,
        "augmented_assignment": assignment,
        "type_alias_statement": alias,
    },
    containers={
        *("block", "expression_statement", "with_statement", "for_statement", "while_statement"),
        *("if_statement", "elif_clause", "else_clause", "match_statement", "case_clause"),
        *("try_statement", "except_clause", "finally_clause"),
    },
    wrappers={"decorated_definition"},
    ignored={",", ";", "line_continuation"},
    rewrites={
        **dict.fromkeys(("module", "block"), block),
        **dict.fromkeys(("string", "concatenated_string"), strings),
        **dict.fromkeys(("integer", "float"), number),
        **dict.fromkeys(("tuple", "expression_list", "expression_statement"), sequence),
        **dict.fromkeys(("tuple_pattern", "pattern_list"), sequence),
        **dict.fromkeys(("subscript", "type_parameter"), subscript),
        **dict.fromkeys(("interpolation", "format_expression"), interpolation),
        **dict.fromkeys(("import_from_statement", "future_import_statement"), unparenthesized),
        **dict.fromkeys(("parenthesized_expression", "with_clause"), unparenthesized),
        "format_specifier": format_specifier,
        "class_definition": class_definition,
    },
    calls={"call": "function"},
    strings={"string"},
)
