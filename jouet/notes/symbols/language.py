"""Define what jouet needs to know about a programming language."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from typing import NamedTuple

from msgspec import Struct
from tree_sitter import Node

Piece = Node | bytes
Rewrite = Callable[[Node, list[Node]], Sequence[Piece]]
"""Given a node and its children that aren't ignored, says what to hash in their place."""


class Site(NamedTuple):
    """One place where a name is defined."""

    name: str
    node: Node
    """What a reader would be shown."""
    body: Node | None = None
    """Where to look for the definitions inside it."""
    parts: Sequence[Piece] | None = None
    """What is hashed, if not `node`: one name of a group leaves out the others."""
    local: bool = False
    """Whether `body` is a function's, whose variables are not definitions."""
    only_scope: bool = False
    """It lends its name and its `parts` to what is in `body`, as Rust's `impl` does."""


Definer = Callable[[Node], Iterable[Site]]


class Language(Struct, frozen=True, kw_only=True):
    """Every set and key here is of the grammar's node types."""

    grammar: Callable[[], object]
    too_much: Callable[[bytes], bool] = lambda data: False
    """Whether a file is one of those that crash the grammar's scanner, and the process with it."""

    definers: Mapping[str, Definer]
    variables: Mapping[str, Definer] = {}
    """Like `definers`, but not inside a function."""
    containers: Set[str] = frozenset()
    """Searched for definitions, without adding to their names."""
    wrappers: Set[str] = frozenset()
    """Containers whose earlier children belong to the definition, as `export` does."""
    attributes: Set[str] = frozenset()
    """These belong to the definition that follows them."""
    trailers: Set[str] = frozenset()
    """These belong to the definition before them, as the text of a heredoc does."""

    comments: Set[str] = frozenset({"comment"})
    trips_on_comments: bool = False
    """Python's grammar fails on a comment in the margin after a decorator, so try without."""
    directives: tuple[bytes, ...] = ()
    """A comment that starts with one of these has meaning."""
    ignored: Set[str] = frozenset()
    """Punctuation that says nothing which the shape of the tree doesn't."""
    rewrites: Mapping[str, Rewrite] = {}
    lexer: Callable[[bytes], list[bytes]] | None = None
    """Gives the tokens to hash, for a language whose trees can't be relied on."""

    calls: Mapping[str, str]
    """For each kind of call, the field that holds what is called."""
    strings: Set[str]


def text(node: Node) -> bytes:
    return node.text or b""


def spelling(node: Node) -> str:
    return text(node).decode(errors="replace")


def field(node: Node | None, *names: str) -> Node | None:
    """The child reached through each of `names` in turn."""
    for name in names:
        node = node and node.child_by_field_name(name)
    return node


def named(body: str | None = None, *, local: bool = False) -> Definer:
    """The usual definition: it has a `name`, and perhaps others in the field `body`."""

    def define(node: Node) -> Iterator[Site]:
        if name := field(node, "name"):
            yield Site(spelling(name), node, field(node, body) if body else None, local=local)

    return define


def members(
    group: Node, every: Sequence[Node], names: Callable[[Node], Iterable[str]]
) -> Iterator[tuple[Site, Node]]:
    """A site for each name that `group` declares, hashed with what all of its members share."""
    own = set(every)
    shared = [c for c in group.children if not (c in own or c.is_extra or c.type in (",", ";"))]
    for member in every:
        for name in names(member):
            yield Site(name, member if len(every) > 1 else group, parts=[*shared, member]), member


def counted(every: Iterable[Node]) -> Iterator[tuple[Node, list[Piece]]]:
    """Members of an enumeration. One with no value of its own counts on from the last with one."""
    base: list[Piece] = []
    distance = 0
    for member in every:
        if field(member, "value"):
            base, distance = [member], 0
            yield member, base
        else:
            distance += 1
            yield member, [*base, b"+%d" % distance, member]
