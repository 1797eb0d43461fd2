"""Describe Rust, in any layout that rustfmt may give it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

import tree_sitter_rust
from tree_sitter import Node

from jouet.notes.symbols.language import Language, Piece, Site, field, named, spelling, text
from jouet.notes.symbols.rewrites import number, sequence, unparenthesized, verbatim, words

COMMENTS = {"line_comment", "block_comment"}
STRINGS = ("string_literal", "raw_string_literal")
JUMPS = ("return_expression", "break_expression", "continue_expression")
IMPORTS = ("use_declaration", "extern_crate_declaration", "mod_item")
TYPE_NAME = re.compile(r"(\w+)\W*$")


def implementation(node: Node) -> Iterator[Site]:
    if (kind := field(node, "type")) and (body := field(node, "body")):
        name = TYPE_NAME.search(spelling(kind).partition("<")[0])
        header = [child for child in code(node) if child != body]
        yield Site(name[1] if name else "impl", node, body, header, only_scope=True)


def code(node: Node) -> list[Node]:
    return [child for child in node.children if child.type not in COMMENTS]


def unbraced(node: Node) -> Node:
    """A block of one expression is that expression."""
    while node.type == "block" and len(inside := code(node)) == 3:
        only = inside[1]
        if only.type == "expression_statement" and len(statement(only, code(only))) == 1:
            only = only.children[0]
        if only.type.endswith(("_statement", "_declaration", "_item")):
            break
        node = only
    return node


def with_body(node: Node, children: list[Node]) -> Sequence[Piece]:
    return [*children[:-1], unbraced(children[-1])]


def statement(node: Node, children: list[Node]) -> Sequence[Piece]:
    """A semicolon discards a value, but `return` and its kin have none."""
    return children[:1] if children[0].type in JUMPS else children


def call(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`(a.b)()` calls a field and `a.b()` a method."""
    return [b"(", *children] if children[0].type == "parenthesized_expression" else children


def items(node: Node, children: list[Node]) -> Sequence[Piece]:
    """Each run of imports in one order, with their attributes."""
    done: list[Node] = []
    run: list[list[Node]] = []
    item: list[Node] = []
    for child in children:
        item.append(child)
        if child.type in IMPORTS and not field(child, "body"):
            run.append(item)
        elif child.type == "attribute_item":
            continue
        else:
            done += [*in_order(run), *item]
            run = []
        item = []
    return [*done, *in_order(run), *item]


def in_order(imports: list[list[Node]]) -> list[Node]:
    return [node for item in sorted(imports, key=lambda i: [*map(words, i)]) for node in item]


def use(node: Node, children: list[Node]) -> Sequence[Piece]:
    """Every path that is imported, in one order, however they are grouped."""
    paths = []
    pending = [(b"", children[-2])]
    while pending:
        prefix, tree = pending.pop()
        if tree.type == "use_list":
            pending += [(prefix, child) for child in code(tree) if child.is_named]
        elif tree.type == "scoped_use_list":
            *path, names = code(tree)
            pending.append((prefix + b"".join(map(text, path)), names))
        else:
            paths.append(re.sub(rb"\s*::\s*", b"::", b" ".join((prefix + text(tree)).split())))
    return [*children[:-2], *sorted(paths)]


def token_tree(node: Node, children: list[Node]) -> Sequence[Piece]:
    """A macro's arguments aren't parsed, but rustfmt lays them out as if they were code."""
    opening, *inside, closing = code(node)
    pieces: list[Piece] = []
    pending: list[Piece] = [*reversed(inside)]
    before = ""
    while pending:
        token = pending.pop()
        if isinstance(token, bytes) or token.type == ",":
            pieces += [] if before == "," else [b","]
            before = ","
            continue
        if before in ("|", "||", "=>") and token.child_count and token.children[0].type == "{":
            pending.append(b",")
            if body := expression(token):
                pending += reversed(body)
                continue
        pieces.append(token)
        before = token.type
    if before == "," and (pieces.count(b",") > 1 or not may_be_tuple(node)):
        pieces.pop()
    return [opening, *pieces, closing]


def expression(braces: Node) -> list[Node]:
    inside = code(braces)[1:-1]
    return [] if any(token.type == ";" for token in inside) else inside


def may_be_tuple(tree: Node) -> bool:
    before = tree.prev_sibling
    called = before and before.type in ("identifier", "!", ">", "metavariable")
    return tree.children[0].type == "(" and not called


def macro(node: Node, children: list[Node]) -> Sequence[Piece]:
    """Which brackets a macro is called with means nothing."""
    *name, arguments = children
    return [*name, *token_tree(arguments, [])[1:-1]]


RUST = Language(
    grammar=tree_sitter_rust.language,
    definers={
        **dict.fromkeys(("function_item", "mod_item", "trait_item", "enum_item"), named("body")),
        **dict.fromkeys(("struct_item", "union_item", "type_item", "associated_type"), named()),
        **dict.fromkeys(("const_item", "static_item", "enum_variant"), named()),
        **dict.fromkeys(("function_signature_item", "macro_definition"), named()),
        "impl_item": implementation,
    },
    containers={"foreign_mod_item", "declaration_list"},
    attributes={"attribute_item"},
    comments=COMMENTS,
    ignored={",", "empty_statement"},
    rewrites={
        **dict.fromkeys((*STRINGS, "char_literal"), verbatim),
        **dict.fromkeys(("integer_literal", "float_literal"), number),
        **dict.fromkeys(("tuple_expression", "tuple_pattern", "tuple_type"), sequence),
        **dict.fromkeys(("closure_expression", "match_arm"), with_body),
        **dict.fromkeys(("source_file", "declaration_list", "block"), items),
        "parenthesized_expression": unparenthesized,
        "or_pattern": lambda node, children: children[children[0].type == "|" :],
        "extern_modifier": lambda node, children: [c for c in children if text(c) != b'"C"'],
        "expression_statement": statement,
        "call_expression": call,
        "use_declaration": use,
        "token_tree": token_tree,
        "macro_invocation": macro,
    },
    calls={"call_expression": "function", "macro_invocation": "macro"},
    strings=set(STRINGS),
)
