"""Describe what TypeScript adds to JavaScript."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import tree_sitter_typescript
from msgspec.structs import replace
from tree_sitter import Node

from jouet.notes.symbols.language import Piece, Site, counted, field, named, spelling
from jouet.notes.symbols.languages.javascript import JAVASCRIPT, keyed, member, operands, unquoted
from jouet.notes.symbols.rewrites import unparenthesized

MEMBERS = (
    "public_field_definition",
    "property_signature",
    "method_signature",
    "abstract_method_signature",
)


def namespace(node: Node) -> Iterator[Site]:
    return (site._replace(name=site.name.strip("'\"")) for site in named("body")(node))


def enumeration(node: Node) -> Iterator[Site]:
    for site in named("body")(node):
        yield site._replace(body=None)
        entries = site.body.named_children if site.body else []
        for entry, parts in counted(entry for entry in entries if not entry.is_extra):
            name = spelling(field(entry, "name") or entry).strip("'\"")
            yield Site(f"{site.name}.{name}", entry, parts=parts)


def combined(node: Node, children: list[Node]) -> Sequence[Piece]:
    """A union may be written with a `|` before its first member too."""
    pieces = operands(node, "|" if node.type == "union_type" else "&")
    return pieces if len(pieces) > 2 else pieces[1:]


TYPESCRIPT = replace(
    JAVASCRIPT,
    grammar=tree_sitter_typescript.language_typescript,
    definers={
        **JAVASCRIPT.definers,
        **dict.fromkeys(("abstract_class_declaration", "interface_declaration"), named("body")),
        **dict.fromkeys(("function_signature", "type_alias_declaration"), named()),
        **dict.fromkeys(("internal_module", "module"), namespace),
        **dict.fromkeys(MEMBERS, member),
        "enum_declaration": enumeration,
    },
    wrappers={*JAVASCRIPT.wrappers, "ambient_declaration"},
    rewrites={
        **JAVASCRIPT.rewrites,
        **dict.fromkeys((*MEMBERS, "enum_assignment"), keyed),
        **dict.fromkeys(("union_type", "intersection_type"), combined),
        "enum_body": lambda node, children: [unquoted(child) for child in children],
        "parenthesized_type": unparenthesized,
    },
)
TSX = replace(TYPESCRIPT, grammar=tree_sitter_typescript.language_tsx)
