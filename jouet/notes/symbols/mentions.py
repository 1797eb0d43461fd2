"""List the names, messages and calls that some code holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from tree_sitter import Node

from jouet.notes.symbols.language import field, spelling
from jouet.notes.symbols.parsing import Place, parse, places
from jouet.notes.symbols.records import Call, Span, Vocabulary

NAMES = ("identifier", "constant", "instance_variable")
"""How the type of a node that is a name ends, in every grammar."""
LAST_PART = ("attribute", "property", "field", "name", "function", "type")
"""The fields that lead from `a.b.c`, `a::c` or `c<T>` towards `c`."""
QUOTED = re.compile(r"""\w*#*("{3}|'{3}|["'`])(.*)\1#*""", re.DOTALL)


def vocabulary(path: str, data: bytes, spans: Iterable[Span] | None) -> Vocabulary:
    source = parse(path, data)
    if source is None:
        return Vocabulary()
    identifiers: dict[str, None] = {}
    messages: dict[str, None] = {}
    docstrings: dict[str, None] = {}
    statements: set[int] = set()  # Asking a node for its parent walks down from the root.
    for span in [None] if spans is None else spans:
        for node in descendants(source.root, span):
            if is_name(node):
                identifiers[spelling(node)] = None
            elif node.type == "expression_statement":
                statements.update(child.id for child in node.named_children)
            elif node.is_named and node.type in source.language.strings:
                quoted = QUOTED.fullmatch(spelling(node))
                found = docstrings if node.id in statements else messages
                found[quoted[2] if quoted else spelling(node)] = None
    return Vocabulary(*(tuple(filter(str.strip, of)) for of in (identifiers, messages, docstrings)))


def calls(path: str, data: bytes) -> list[Call]:
    source = parse(path, data)
    if source is None:
        return []
    kinds = source.language.calls
    callees = (field(n, kinds[n.type]) for n in descendants(source.root) if n.type in kinds)
    ahead = places(source)[::-1]
    around: list[Place] = []
    found = []
    for name in sorted(filter(None, map(last_part, callees)), key=lambda name: name.start_byte):
        while ahead and ahead[-1].first.start_byte <= name.start_byte:
            around.append(ahead.pop())
        while around and around[-1].last.end_byte <= name.start_byte:
            around.pop()
        within = around[-1].name if around else None
        found.append(Call(spelling(name), name.start_point[0] + 1, within))
    return found


def descendants(root: Node, span: Span | None = None) -> Iterator[Node]:
    pending = [root]
    while pending:
        node = pending.pop()
        if span is None or (node.start_point[0] < span[1] and node.end_point[0] + 1 >= span[0]):
            yield node
            pending.extend(reversed(node.named_children))


def is_name(node: Node) -> bool:
    return not node.child_count and node.type.endswith(NAMES)


def last_part(node: Node | None) -> Node | None:
    while node and not is_name(node):
        if node.type in ("generic_type", "scoped_type_identifier") and not field(node, "type"):
            node = node.named_children[0 if node.type == "generic_type" else -1]
        elif "call" in node.type:
            return None
        else:
            node = next(filter(None, map(node.child_by_field_name, LAST_PART)), None)
    return node
