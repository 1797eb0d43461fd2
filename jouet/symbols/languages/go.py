"""Go, as gofmt may lay it out."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tree_sitter_go
from tree_sitter import Node

from jouet.symbols.language import (
    Language,
    Piece,
    Site,
    field,
    keeping,
    lowercase,
    named,
    sorting,
    spelling,
    text,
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


GO = Language(
    grammar=tree_sitter_go.language,
    definers={
        **dict.fromkeys(("function_declaration", "method_elem", "type_alias"), named()),
        "method_declaration": method,
        "type_spec": named("type"),
        "var_spec": variable,
        "const_declaration": constants,
    },
    containers={"var_spec_list"},
    wrappers={"var_declaration", "type_declaration"},
    directives=(b"//go:", b"//export "),
    ignored={",", ";", "\n", "empty_statement"},
    rewrites={
        **dict.fromkeys((*STRINGS, "rune_literal"), verbatim),
        **dict.fromkeys(NUMBERS, lowercase),
        **dict.fromkeys(("parenthesized_expression", "parenthesized_type"), unparenthesized),
        "parameter_list": unparenthesized,
        "for_clause": keeping(";"),
        "import_spec_list": sorting("import_spec"),
    },
    calls={"call_expression": "function"},
    strings=set(STRINGS),
)
