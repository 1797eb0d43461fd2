"""Finding the places where a file defines something."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tree_sitter import Node

from jouet.symbols.language import Language, Piece
from jouet.symbols.source import Source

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
