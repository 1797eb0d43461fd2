"""Parse a source file, and find the places where it defines something."""

from __future__ import annotations

import codecs
import time
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import tree_sitter
from tree_sitter import Node

from jouet.notes.symbols import languages
from jouet.notes.symbols.language import Language, Piece

MAX_BYTES = 1024 * 1024
MAX_SECONDS = 3  # Of processor time. The largest file of ordinary code takes a fraction of that.
MAX_TREE_DEPTH = 2000
SMALL_BYTES = 32 << 10  # Such a file can't cost much, so it is spared those two checks.
CHUNK_BYTES = 1024


class Source(NamedTuple):
    language: Language
    data: bytes
    root: tree_sitter.Node


def is_binary(data: bytes) -> bool:
    return b"\0" in data


def plain(data: bytes) -> bytes:
    """The same bytes whichever editor saved them."""
    return data if is_binary(data) else data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")


def parse(path: str, data: bytes) -> Source | None:
    name, data = languages.language_of(path), plain(data)
    if name is None or len(data) > MAX_BYTES or is_binary(data):
        return None
    language = languages.load(name)
    if language.too_much(data):
        return None
    parser = tree_sitter.Parser(grammar(name))
    large = len(data) > SMALL_BYTES
    if large and not _ends_in_time(parser, data):
        return None
    source = Source(language, data, parser.parse(data).root_node)
    if large and _is_too_deep(source.root):
        return None
    if source.root.has_error and language.trips_on_comments:
        blanked = without_comments(source)
        root = parser.parse(blanked).root_node
        if not root.has_error:
            return Source(language, blanked, root)
    return source


def _ends_in_time(parser: tree_sitter.Parser, data: bytes) -> bool:
    """Some runs cost a grammar the square of their length, such as Python's comment lines.

    Only a parser that is fed in pieces can be stopped, and its tree is slow to give a node's text.
    """
    deadline = time.thread_time() + MAX_SECONDS

    def read(start: int, _: tree_sitter.Point) -> bytes:
        return data[start : start + CHUNK_BYTES] if time.thread_time() < deadline else b""

    parser.parse(read)
    return time.thread_time() < deadline


def _is_too_deep(root: tree_sitter.Node) -> bool:
    """A node's text and its siblings cost more the deeper it lies."""
    level = [root]
    for left in reversed(range(MAX_TREE_DEPTH)):
        level = [
            child for node in level for child in node.children if child.descendant_count > left
        ]
        if not level:
            return False
    return True


def without_comments(source: Source) -> bytes:
    blanked = bytearray(source.data)
    pending = [source.root]
    while pending:
        node = pending.pop()
        pending += node.named_children
        if node.type in source.language.comments:
            blanked[node.start_byte : node.end_byte] = b" " * (node.end_byte - node.start_byte)
    return bytes(blanked)


@cache
def grammar(name: str) -> tree_sitter.Language:
    return tree_sitter.Language(languages.load(name).grammar())


MAX_DEPTH = 16
"""A definition inside more than this many others is only a part of them."""


class Place(NamedTuple):
    name: str
    parts: Sequence[Piece]
    first: Node
    last: Node
    believed: bool


class Scope(NamedTuple):
    names: tuple[str, ...] = ()
    parts: Sequence[Piece] = ()
    local: bool = False
    broken: bool = False


def places(source: Source) -> list[Place]:
    """In the order of the file, so that each comes before those inside it."""
    language = source.language
    found: list[Place] = []
    pending: list[tuple[Node, Scope, list[Node]]] = [(source.root, Scope(), [])]
    while pending:
        parent, scope, inherited = pending.pop()
        if parent.is_error:
            scope = scope._replace(broken=True)
        for node, lead, doubted, rest in statements(source, parent, inherited):
            kind = node.type
            here = scope._replace(broken=True) if doubted else scope
            define = None if scope.local else language.variables.get(kind)
            define = define or language.definers.get(kind)
            if kind in language.wrappers:
                pending.append((node, here, [*lead]))
            elif kind in language.containers or node.is_error:
                pending.append((node, scope, []))
            for site in define(node) if define else ():
                names = (*scope.names, site.name) if site.name else scope.names
                parts = [*scope.parts, *lead, *([site.node] if site.parts is None else site.parts)]
                if not site.only_scope:
                    # Nothing says which member of a group the broken text belongs to.
                    parts += [node] if node.has_error else []
                    first = lead[0] if lead and site.node == node else site.node
                    last = rest[-1] if rest else site.node
                    believed = not (here.broken or any(part.has_error for part in lead))
                    found.append(Place(".".join(names), [*parts, *rest], first, last, believed))
                if site.body and len(scope.names) < MAX_DEPTH:
                    lent = parts if site.only_scope else ()
                    pending.append((site.body, Scope(names, lent, site.local, scope.broken), []))
    return sorted(found, key=lambda place: (place.first.start_byte, -place.last.end_byte))


def statements(
    source: Source, parent: Node, lead: list[Node]
) -> Iterator[tuple[Node, list[Node], bool, list[Node]]]:
    """Each child, what leads up to it, whether an error is near, and what was cut from it."""
    language = source.language
    children = [
        child
        for child in parent.children
        if child.type not in language.comments
        or source.data.startswith(language.directives, child.start_byte)
    ]
    wrapping, damaged = parent.type in language.wrappers, parent.has_error
    for at, child in enumerate(children):
        if child.type in language.attributes or child.type in language.comments:
            lead.append(child)
            continue
        if child.is_named:
            beside = children[max(at - 1, 0) : at + 2]
            doubted = damaged and (child.has_error or any(node.is_error for node in beside))
            yield child, lead, doubted, remainder(language, children, at, doubted)
        lead = [*lead, child] if wrapping else []


def remainder(language: Language, siblings: list[Node], at: int, doubted: bool) -> list[Node]:
    """An error can end a definition early. The rest of it is what follows, indented further."""
    node, rest = siblings[at], []
    for sibling in map(siblings.__getitem__, range(at + 1, len(siblings))):
        cut = doubted and sibling.type != node.type and sibling.start_point[1] > node.start_point[1]
        if not (cut or sibling.type in language.trailers):
            break
        rest.append(sibling)
    return rest
