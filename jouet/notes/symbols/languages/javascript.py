"""Describe JavaScript and JSX, in any layout that prettier may give them."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import tree_sitter_javascript
from tree_sitter import Node

from jouet.notes.symbols.language import (
    Language,
    Piece,
    Site,
    field,
    members,
    named,
    spelling,
    text,
)
from jouet.notes.symbols.rewrites import (
    interleaved,
    joined,
    keeping,
    marked,
    number,
    unescaped,
    unparenthesized,
)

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


FUNCTIONS = ("function_expression", "arrow_function", "generator_function")
BOUND = ("identifier", "shorthand_property_identifier_pattern")
DOTTED = re.compile(r"[\w$]+(\.[\w$]+)*")
PLUMBING = re.compile(r"^(module\.)?exports\.|\bprototype\.")


def holding(site: Site, value: Node | None) -> Site:
    """A name that is given a function, a class or an object has their definitions inside it."""
    while value and value.type in ("parenthesized_expression", "as_expression"):
        value = next(child for child in value.named_children if not child.is_extra)
    if value and value.type == "object":
        return site._replace(body=value)
    if value and value.type in (*FUNCTIONS, "class"):
        return site._replace(body=field(value, "body"), local=value.type != "class")
    return site


def bound(declarator: Node) -> list[str]:
    patterns, names = [field(declarator, "name")], []
    for pattern in patterns:
        if pattern and pattern.type in BOUND:
            names.append(spelling(pattern))
        elif pattern:
            inner = field(pattern, "value") or field(pattern, "left")
            patterns.extend([inner] if inner else pattern.named_children)
    return names


def variables(node: Node) -> Iterator[Site]:
    declarators = [child for child in node.children if child.type == "variable_declarator"]
    for site, declarator in members(node, declarators, bound):
        yield holding(site, field(declarator, "value"))


def functions(node: Node) -> Iterator[Site]:
    return (site for site in variables(node) if site.local)


def member(node: Node) -> Iterator[Site]:
    key = field(node, "name") or field(node, "key") or field(node, "property")
    if key and key.type != "computed_property_name":
        site = Site(spelling(key).strip("'\""), node, field(node, "body"), local=True)
        yield site if site.body else holding(site._replace(local=False), field(node, "value"))


def assignment(node: Node) -> Iterator[Site]:
    """`exports.run = …` defines `run`, and `Job.prototype.run = …` defines `Job.run`."""
    link: Node | None = node
    names = []
    while link and link.type == node.type and (left := field(link, "left")):
        names.append("".join(spelling(left).split()))
        link = field(link, "right")
    for name in filter(DOTTED.fullmatch, names):
        yield holding(Site(PLUMBING.sub("", name), node), link)
    if link and link.type in (*FUNCTIONS, "class") and names == ["module.exports"]:
        yield from named()(link)


def export(node: Node) -> Iterator[Site]:
    if value := field(node, "value"):
        yield holding(Site("default", node), value)


def closure(node: Node) -> Iterator[Site]:
    """A function that is called at once, or passed on, often wraps a whole module."""
    yield Site("", node, field(node, "body"), parts=(), local=True, only_scope=True)


def string(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [b'"' + unescaped(text(node)[1:-1])]


def template(node: Node, children: list[Node]) -> Sequence[Piece]:
    holes = [child for child in children if child.type == "template_substitution"]
    return joined(interleaved(node, holes, node.start_byte, node.end_byte))


def keyed(node: Node, children: list[Node]) -> Sequence[Piece]:
    key = field(node, "key") or field(node, "name") or field(node, "property")
    return [unquoted(child) if child == key else child for child in children]


def unquoted(key: Node) -> Piece:
    return unescaped(text(key)[1:-1]) if key.type == "string" else key


def parenthesized(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`(a?.b).c` fails where `a?.b.c` doesn't."""
    link: Node | None = children[1]
    while link and not any(child.type in ("optional_chain", "?.") for child in link.children):
        link = field(link, "object") or field(link, "function")
    after = link and node.next_sibling
    if after and after.type in (".", "[", "arguments"):
        return children
    return unparenthesized(node, children)


def operands(node: Node, operator: str) -> list[Piece]:
    """`a && (b && c)` is `a && b && c`."""
    found: list[Piece] = [operator.encode()]
    pending = [node]
    while pending:
        part = pending.pop()
        grouping = part.type in ("parenthesized_expression", "parenthesized_type")
        if grouping or (part.type == node.type and any(c.type == operator for c in part.children)):
            pending.extend(c for c in reversed(part.named_children) if not c.is_extra)
        else:
            found.append(part)
    return found


def binary(node: Node, children: list[Node]) -> Sequence[Piece]:
    operator = children[1].type
    return operands(node, operator) if operator in ("&&", "||", "??") else children


def array(node: Node, children: list[Node]) -> Sequence[Piece]:
    """Commas count, because `[a, , b]` has a hole."""
    *items, last, bracket = keeping(",")(node, children)
    trailing = last == b"," and not isinstance(items[-1], bytes) and len(items) > 1
    return [*items, bracket] if trailing else [*items, last, bracket]


def loop(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [child for child in node.children if child.type != "comment"]


def new(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [c for c in children if c.type != "arguments" or c.child_count > 2]


JAVASCRIPT = Language(
    grammar=tree_sitter_javascript.language,
    definers={
        "function_declaration": named("body", local=True),
        "generator_function_declaration": named("body", local=True),
        "class_declaration": named("body"),
        "export_statement": export,
        **dict.fromkeys(("method_definition", "field_definition", "pair"), member),
        **dict.fromkeys(("lexical_declaration", "variable_declaration"), functions),
        **dict.fromkeys(FUNCTIONS, closure),
    },
    variables={
        **dict.fromkeys(("lexical_declaration", "variable_declaration"), variables),
        "assignment_expression": assignment,
    },
    containers={
        *("expression_statement", "statement_block", "if_statement", "else_clause"),
        *("try_statement", "parenthesized_expression", "unary_expression"),
        *("call_expression", "arguments"),
    },
    wrappers={"export_statement"},
    attributes={"decorator"},
    directives=(b"/// <reference", b"/** @jsx"),
    ignored={",", ";", "empty_statement"},
    rewrites={
        **dict.fromkeys(("pair", "pair_pattern", "method_definition", "field_definition"), keyed),
        **dict.fromkeys(("array", "array_pattern"), array),
        "object": marked,
        "string": string,
        "template_string": template,
        "number": lambda node, children: number(node, children, point=b""),
        "regex_flags": lambda node, children: [bytes(sorted(text(node)))],
        "parenthesized_expression": parenthesized,
        "formal_parameters": unparenthesized,
        "binary_expression": binary,
        "for_statement": loop,
        "new_expression": new,
        "jsx_element": element,
        "jsx_attribute": attribute,
    },
    calls={
        "call_expression": "function",
        "new_expression": "constructor",
        "jsx_opening_element": "name",
        "jsx_self_closing_element": "name",
    },
    strings={"string", "template_string"},
)
