"""Describe Ruby."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import tree_sitter_ruby
from tree_sitter import Node

from jouet.notes.symbols.language import Language, Piece, Site, field, named, spelling, text
from jouet.notes.symbols.rewrites import (
    bare,
    interleaved,
    joined,
    keeping,
    lowercase,
    marked,
    unparenthesized,
)

METHODS = ("method", "singleton_method")
ACCESSORS = (b"attr_reader", b"attr_writer", b"attr_accessor")
VARIABLES = ("constant", "scope_resolution", "identifier", "class_variable", "instance_variable")
UNPACKING = ("left_assignment_list", "block_parameters", "array_pattern")
"""A last comma in these changes what is bound."""


def namespace(node: Node) -> Iterator[Site]:
    for site in named("body")(node):
        yield site._replace(name=site.name.lstrip(":").replace("::", "."))


def scope(node: Node) -> Iterator[Site]:
    yield Site("", node, field(node, "body"), parts=(), only_scope=True)


def assignment(node: Node) -> Iterator[Site]:
    if left := field(node, "left"):
        for target in left.named_children if left.type == "left_assignment_list" else [left]:
            if target.type in VARIABLES:
                block = field(node, "right", "block", "body")
                yield Site(spelling(target).lstrip(":").replace("::", "."), node, block)


def call(node: Node) -> Iterator[Site]:
    """`private def run`, `attr_reader :name`, and the definitions in a block."""
    method, arguments = field(node, "method"), field(node, "arguments")
    given = arguments.named_children if arguments else []
    if method and text(method) in ACCESSORS:
        for symbol in (argument for argument in given if argument.type == "simple_symbol"):
            yield Site(spelling(symbol)[1:], node, parts=[method, symbol])
    for definition in (argument for argument in given if argument.type in METHODS):
        yield from (site._replace(node=node) for site in named()(definition))
    yield Site("", node, field(node, "block", "body"), parts=(), local=True, only_scope=True)


def string(node: Node, children: list[Node]) -> Sequence[Piece]:
    """The kind of quote matters only to a backslash."""
    opening, *inside, closing = children
    holes = [child for child in inside if child.type == "interpolation"]
    pieces = joined(interleaved(node, holes, opening.end_byte, closing.start_byte))
    raw = text(opening).startswith((b"'", b"%q")) and b"\\" in text(node)
    return [b"'" if raw else b'"', *pieces]


def pair(node: Node, children: list[Node]) -> Sequence[Piece]:
    """`:key => value` is `key: value`."""
    key, _, *value = children
    return [text(key)[1:], b":", *value] if key.type == "simple_symbol" else children


RUBY = Language(
    grammar=tree_sitter_ruby.language,
    definers={
        **dict.fromkeys((*METHODS, "alias"), named()),
        **dict.fromkeys(("class", "module"), namespace),
        "singleton_class": scope,
        "call": call,
    },
    variables=dict.fromkeys(("assignment", "operator_assignment"), assignment),
    containers={"if", "unless", "elsif", "then", "else", "begin", "rescue"},
    trailers={"heredoc_body"},
    directives=(b"# frozen_string_literal:",),
    ignored={",", ";", "empty_statement"},
    rewrites={
        **dict.fromkeys(UNPACKING, keeping(",")),
        **dict.fromkeys(("integer", "float"), lowercase),
        **dict.fromkeys(("parenthesized_statements", "method_parameters"), unparenthesized),
        **dict.fromkeys(("body_statement", "block_body"), marked),
        "argument_list": lambda node, children: [b"()", *bare(children)],
        "string": string,
        "pair": pair,
    },
    calls={"call": "method"},
    strings={"string"},
)
