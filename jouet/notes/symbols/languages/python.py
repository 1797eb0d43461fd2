"""Describe Python, in any layout that black or ruff may give it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

import tree_sitter_python
from tree_sitter import Node

from jouet.notes.symbols.language import Language, Piece, Site, field, named, spelling, text
from jouet.notes.symbols.rewrites import (
    bare,
    has_comma,
    interleaved,
    joined,
    keeping,
    marked,
    number,
    sequence,
    unescaped,
    unparenthesized,
)

MAX_INDENTS = 300
"""The scanner overruns its buffer with about 400 open at once. Python itself allows 100."""
INDENT = re.compile(rb"[\n\r\f](?:[ \t]|\\\n)+")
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
    return marked(node, [child for child in children if not is_docstring(child)])


def subscript(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`a[x,]` is indexed by a tuple."""
    return [*children, b","] if len(children) == 4 and has_comma(node) else children


def generic_type(node: Node, children: list[Node]) -> Sequence[Piece]:
    """The grammar reads an annotation as a type, but as an expression once it is parenthesized."""
    name, index = children
    inside = [child for child in index.children if child.type != "," and not child.is_extra]
    return subscript(index, [name, *inside])


def union(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`a | b | c` as one list, because the grammar groups it differently in a type."""
    if children[1].type != "|":
        return children
    found: list[Piece] = []
    pending = children[::-1]
    while pending:
        part = pending.pop()
        inside = [child for child in part.children if not child.is_extra]
        leading_group = part.type == "parenthesized_expression" and not found
        if leading_group or part.type == "type" or any(child.type == "|" for child in inside):
            pending += bare(inside)[::-1]
        else:
            found.append(part)
    return found


def arguments(node: Node, children: list[Node]) -> Sequence[Piece]:
    """A lone generator needs no parentheses of its own."""
    lone = len(children) == 3 and children[1].type == "generator_expression"
    return children[1:2] if lone else children


def class_definition(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [c for c in children if c.type != "argument_list" or c.child_count > 2]


PYTHON = Language(
    grammar=tree_sitter_python.language,
    too_much=lambda data: len(set(INDENT.findall(data))) > MAX_INDENTS,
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
    trips_on_comments=True,
    ignored={",", ";", "line_continuation"},
    rewrites={
        **dict.fromkeys(("module", "block"), block),
        **dict.fromkeys(("string", "concatenated_string"), strings),
        **dict.fromkeys(("integer", "float"), number),
        **dict.fromkeys(("tuple", "expression_list", "expression_statement"), sequence),
        **dict.fromkeys(("tuple_pattern", "pattern_list"), sequence),
        **dict.fromkeys(("binary_operator", "union_type"), union),
        "subscript": subscript,
        "generic_type": generic_type,
        "argument_list": arguments,
        "case_clause": keeping(","),
        **dict.fromkeys(("interpolation", "format_expression"), interpolation),
        **dict.fromkeys(("import_from_statement", "future_import_statement"), unparenthesized),
        **dict.fromkeys(("parenthesized_expression", "with_clause"), unparenthesized),
        "format_specifier": format_specifier,
        "class_definition": class_definition,
    },
    calls={"call": "function"},
    strings={"string"},
)
