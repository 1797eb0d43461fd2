"""Describe C and C++."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby

import tree_sitter_c
import tree_sitter_cpp
from msgspec.structs import replace
from tree_sitter import Node

from jouet.notes.symbols.language import Language, Site, counted, field, members, named, spelling

# The tokens of C and C++. Macros defeat the grammars too often for a hash to rest on the tree.

TOKEN = re.compile(
    rb"""
      (?P<comment> //[^\n]* | /\*.*?(?:\*/|\Z) )
    | (?P<include> \#[ \t]*include[ \t]*(?:<[^>\n]*>|"[^"\n]*") )
    | (?P<using>   using\s+\w+(?:\s*::\s*\w+)+\s*; )
    | (?P<define>  \#[ \t]*define[ \t]+\w+\(? )
    | (?P<raw>     (?:u8|[uUL])?R"(?P<fence>[^(\s]{0,16})\(.*?(?:\)(?P=fence)"|\Z) )
    | (?P<string>  (?:u8|[uUL])?"(?:[^"\\\n]|\\.)*"? )
    | (?P<number>  \.?\d(?:[eEpP][+-]|'\w|[\w.])* )
    | (?:u8|[uUL])?'(?:[^'\\\n]|\\.)*'?
    | [\w$\x80-\xff]+ | \+\+ | -- | && | \|\| | :: | -> | \#\# | << | [-+*/%&|^!=<]= | \S | \n
    """,
    re.VERBOSE | re.DOTALL,
)


def tokens(code: bytes) -> list[bytes]:
    found: list[bytes] = []
    in_directive = False
    for match in TOKEN.finditer(code.replace(b"\\\n", b"")):
        token, kind = match[0], match.lastgroup
        last = found[-1] if found else b""
        if token == b"\n":
            if in_directive:
                found.append(token)
            in_directive = False
        elif kind == "include":
            found.append(re.sub(rb"#\s*include\s*", b"#include", token))
        elif token[:1] == last[:1] == b'"':
            found[-1] = last[:-1] + token[1:]
        elif token == b"}" and last == b",":
            found[-1] = token
        elif kind == "using":
            found.append(b"using " + b"".join(token.split()[1:]))
        elif kind == "define":
            found += [b"#", *token[1:].split()]
            in_directive = True
        elif kind != "comment":
            found.append(token.lower() if kind == "number" else token)
            in_directive = in_directive or token == b"#"
    if found[-1:] == [b"\n"]:
        found.pop()
    runs = groupby(found, lambda token: token.startswith((b"#include", b"using ")))
    return [token for imports, run in runs for token in (sorted(run) if imports else run)]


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
