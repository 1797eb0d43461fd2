"""Describe Go, in any layout that gofmt may give it."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from jouet.notes.symbols.language import (
    Definer,
    Language,
    Piece,
    Site,
    field,
    named,
    spelling,
    text,
)
from jouet.notes.symbols.rewrites import (
    keeping,
    lowercase,
    marked,
    sorting,
    unparenthesized,
    verbatim,
)

STRINGS = ("interpreted_string_literal", "raw_string_literal")
NUMBERS = ("int_literal", "float_literal", "imaginary_literal")


def method(node: Node) -> Iterator[Site]:
    receivers = field(node, "receiver")
    for receiver in receivers.named_children if receivers else ():
        if (kind := field(receiver, "type")) and (name := field(node, "name")):
            owner = spelling(kind).partition("[")[0].strip("*() \t\n")
            yield Site(f"{owner}.{spelling(name)}", node)


def declared(spec: Node) -> list[str]:
    names = (spelling(name) for name in spec.children_by_field_name("name") if name.is_named)
    return [name for name in names if name != "_"]


def variable(node: Node) -> Iterator[Site]:
    return (Site(name, node) for name in declared(node))


def declaration(node: Node) -> Iterator[Site]:
    """A directive stands before the keyword, or in a group before the member."""
    second = next(child for child in node.children[1:] if not child.is_extra)
    if define := SPECS.get(second.type):
        yield from (site._replace(node=node, parts=[second]) for site in define(second))
    else:
        yield Site("", node, node, parts=(), only_scope=True)


def constants(node: Node) -> Iterator[Site]:
    """A constant without a value repeats the one above, and `iota` is its place in the group."""
    repeated: list[Piece] = []
    counts = False
    for place, spec in enumerate(child for child in node.children if child.type == "const_spec"):
        if value := field(spec, "value"):
            repeated = [*filter(None, [field(spec, "type")]), value]
            counts = bool(re.search(rb"\biota\b", text(value)))
        parts = [b"const", *spec.children_by_field_name("name"), *repeated]
        for name in declared(spec):
            yield Site(name, spec, parts=[*parts, b"%d" % place] if counts else parts)


SPECS: dict[str, Definer] = {
    "var_spec": variable,
    "type_spec": named("type"),
    "type_alias": named(),
}

GO = Language(
    grammar=tree_sitter_go.language,
    definers={
        **SPECS,
        **dict.fromkeys(("var_declaration", "type_declaration"), declaration),
        **dict.fromkeys(("function_declaration", "method_elem"), named()),
        "method_declaration": method,
        "const_declaration": constants,
    },
    containers={"var_spec_list"},
    directives=(b"//go:", b"//export "),
    ignored={",", ";", "\n", "empty_statement"},
    rewrites={
        **dict.fromkeys((*STRINGS, "rune_literal"), verbatim),
        **dict.fromkeys(NUMBERS, lowercase),
        **dict.fromkeys(("parenthesized_expression", "parenthesized_type"), unparenthesized),
        "parameter_list": unparenthesized,
        "statement_list": marked,
        "for_clause": keeping(";"),
        "import_spec_list": sorting("import_spec"),
    },
    calls={"call_expression": "function"},
    strings=set(STRINGS),
)
