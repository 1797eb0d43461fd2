"""Describe Java."""

from __future__ import annotations

from collections.abc import Iterator

import tree_sitter_java
from tree_sitter import Node

from jouet.notes.symbols.language import Language, Site, members, named
from jouet.notes.symbols.rewrites import lowercase, sorting, unparenthesized, verbatim

TYPES = ("class", "interface", "enum", "record", "annotation_type")
METHODS = ("method", "constructor", "compact_constructor", "annotation_type_element")
NUMBERS = ("decimal_integer", "hex_integer", "binary_integer", "decimal_floating_point")


def fields(node: Node) -> Iterator[Site]:
    declarators = node.children_by_field_name("declarator")
    found = members(node, declarators, lambda one: [site.name for site in named()(one)])
    return (site for site, _ in found)


JAVA = Language(
    grammar=tree_sitter_java.language,
    definers={
        **{f"{kind}_declaration": named("body") for kind in TYPES},
        **{f"{kind}_declaration": named() for kind in METHODS},
        **dict.fromkeys(("field_declaration", "constant_declaration"), fields),
        "enum_constant": named("body"),
    },
    containers={"enum_body_declarations"},
    comments={"line_comment", "block_comment"},
    ignored={","},
    rewrites={
        **{f"{kind}_literal": lowercase for kind in NUMBERS},
        "string_literal": verbatim,
        "parenthesized_expression": unparenthesized,
        "inferred_parameters": unparenthesized,
        "program": sorting("import_declaration"),
    },
    calls={"method_invocation": "name", "object_creation_expression": "type"},
    strings={"string_literal"},
)
