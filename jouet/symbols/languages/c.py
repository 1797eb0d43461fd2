"""C and C++."""

from __future__ import annotations

import re
from collections.abc import Iterator

import tree_sitter_c
import tree_sitter_cpp
from msgspec.structs import replace
from tree_sitter import Node

from jouet.symbols.language import Language, Site, counted, field, members, named, spelling
from jouet.symbols.languages.c_tokens import tokens

DECLARATIONS = ("declaration", "field_declaration", "type_definition")
RECORDS = ("struct_specifier", "union_specifier", "class_specifier")


def qualified(node: Node) -> str:
    """`Stack<T>::push` is `Stack.push`."""
    names = []
    while node.type == "qualified_identifier" and (inner := field(node, "name")):
        names.append(field(node, "scope"))
        node = inner
    spelled = (spelling(field(name, "name") or name) for name in (*names, node) if name)
    name = ".".join(spelled).replace("::", ".")
    if "operator_cast" in node.type:
        name = name.partition("(")[0]
    return re.sub(r" ?(\W) ?", lambda found: found[1].strip() or " ", " ".join(name.split()))


def declared(declarator: Node) -> list[str]:
    """The name at the heart of `*(*name[2])(int)`."""
    while declarator.type.endswith("declarator"):
        inner = [n for n in declarator.named_children if not n.is_extra and "ms_" not in n.type]
        if not inner:
            return []
        declarator = field(declarator, "declarator") or inner[0]
    return list(filter(None, [qualified(declarator)]))


def function(node: Node) -> Iterator[Site]:
    if declarator := field(node, "declarator"):
        yield from (Site(name, node) for name in declared(declarator))


def declaration(node: Node) -> Iterator[Site]:
    return (site for site, _ in members(node, node.children_by_field_name("declarator"), declared))


def record(node: Node) -> Iterator[Site]:
    if (body := field(node, "body")) and (name := field(node, "name")):
        yield Site(qualified(name), node, body)


def enumeration(node: Node) -> Iterator[Site]:
    name, body = field(node, "name"), field(node, "body")
    owner = f"{qualified(name)}." if name else ""
    yield from (site._replace(body=None) for site in record(node))
    entries = body.named_children if body else []
    for entry, parts in counted(entry for entry in entries if entry.type == "enumerator"):
        yield from (Site(owner + site.name, entry, parts=parts) for site in named()(entry))


def namespace(node: Node) -> Iterator[Site]:
    name = field(node, "name")
    yield Site(qualified(name) if name else "", node, field(node, "body"), (), only_scope=True)


C = Language(
    grammar=tree_sitter_c.language,
    definers={
        **dict.fromkeys(DECLARATIONS, declaration),
        **dict.fromkeys(RECORDS, record),
        **dict.fromkeys(("preproc_def", "preproc_function_def"), named()),
        "function_definition": function,
        "enum_specifier": enumeration,
    },
    containers={
        *DECLARATIONS,
        *("preproc_if", "preproc_ifdef", "preproc_else", "preproc_elif", "preproc_elifdef"),
        *("linkage_specification", "declaration_list"),
    },
    lexer=tokens,
    calls={"call_expression": "function"},
    strings={"string_literal", "raw_string_literal"},
)
CPP = replace(
    C,
    grammar=tree_sitter_cpp.language,
    definers={
        **C.definers,
        **dict.fromkeys(("alias_declaration", "concept_definition"), named()),
        "namespace_definition": namespace,
    },
    wrappers={"template_declaration"},
    calls={**C.calls, "new_expression": "type"},
)
