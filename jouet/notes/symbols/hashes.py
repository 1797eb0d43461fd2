"""Hash a file and each of its definitions, so that every layout of the same code is equal."""

from __future__ import annotations

import hashlib
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import cache, cached_property
from itertools import accumulate, pairwise

from tree_sitter import Node

from jouet.notes.symbols.language import Piece, text
from jouet.notes.symbols.parsing import Place, Source, parse, places, plain
from jouet.notes.symbols.records import Definition, Outline, Span

# Writing out a syntax tree so that every layout of the same code reads the same.
#
# The form is the tokens, with a bracket around each node of more than one piece. The brackets hold
# precedence and nesting, which is why parentheses, commas and indentation can then be left out.

OPEN, CLOSE, SEPARATOR = b"\1", b"\2", b"\0"


class Canonical:
    def __init__(self, source: Source) -> None:
        self.source = source
        self.written: dict[int, bytes] = {}

    def of(self, piece: Piece) -> bytes:
        """Asking for inner nodes before outer ones means that none is visited twice."""
        if isinstance(piece, bytes):
            return piece
        if piece.id not in self.written:
            lexer = self.source.language.lexer
            tokens = lexer(text(piece)) if lexer else self.tokens(piece)
            self.written[piece.id] = SEPARATOR.join(tokens)
        return self.written[piece.id]

    def tokens(self, top: Node) -> list[bytes]:
        language, data, root = self.source
        rewrites, written, directives = language.rewrites, self.written, language.directives
        ignored = {*language.ignored, *language.comments}
        tokens: list[bytes] = []
        pending: list[Piece] = [top]
        while pending:
            node = pending.pop()
            if isinstance(node, bytes):
                tokens.append(node)
                continue
            rewrite = rewrites.get(node.type)
            if not (rewrite or node.child_count) or (node.has_error and node != root):
                tokens.append(data[node.start_byte : node.end_byte])
            elif node.id in written:
                tokens.append(written[node.id])
            else:
                children = [
                    child
                    for child in node.children
                    if child.type not in ignored
                    or (directives and data.startswith(directives, child.start_byte))
                ]
                pieces = rewrite(node, children) if rewrite else children
                if len(pieces) == 1:
                    pending.append(pieces[0])
                else:
                    tokens.append(OPEN)
                    pending.append(CLOSE)
                    pending.extend(reversed(pieces))
        return tokens


# How far a definition may reach when the parser failed on it.
#
# Its node can't be trusted for that, so it is given all the text between its believed neighbours.

MAX_NEIGHBOURS = 32
"""If this many in a row may be inside a definition, it is given the whole file."""


class Neighbours:
    def __init__(self, data: bytes, places: Sequence[Place]) -> None:
        self._data = data
        self._places = places
        self._believed = [place.first for place in places if place.believed]
        self._starts = [node.start_byte for node in self._believed]
        self._ends = sorted(place.last.end_byte for place in places if place.believed)

    def reach(self, place: Place) -> tuple[int, int]:
        """The first byte that may belong to `place`, and the one after the last."""
        start, column = place.first.start_byte, place.first.start_point[1]
        before = bisect_right(self._ends, start)
        first = self._ends[before - 1] if before else 0
        after = bisect_left(self._starts, place.last.end_byte)
        for node in self._believed[after : after + MAX_NEIGHBOURS]:
            # What is indented further, or inside its braces, is a part that the parser cut off.
            if node.start_point[1] <= column and self._depth[node.start_byte] <= self._depth[start]:
                return first, node.start_byte
        return 0 if after + MAX_NEIGHBOURS < len(self._believed) else first, len(self._data)

    @cached_property
    def _depth(self) -> dict[int, int]:
        """How many braces are open where each place starts."""
        starts = [place.first.start_byte for place in self._places]
        between = (self._data[start:end] for start, end in pairwise([0, *starts]))
        depths = accumulate(text.count(b"{") - text.count(b"}") for text in between)
        return dict(zip(starts, depths, strict=True))


HASH_BYTES = 8


def outline(path: str, data: bytes) -> Outline:
    source = parse(path, data)
    if source is None:
        return Outline(digest(plain(data)))
    canonical = Canonical(source)
    found = places(source)
    # Each part is hashed once, however many names share it.
    parts = dict.fromkeys(part for place in reversed(found) for part in place.parts)
    hashes = {part: digest(canonical.of(part)) for part in parts}
    neighbours = Neighbours(source.data, found)
    verbatim = cache(lambda start, end: digest(source.data[start:end].strip()))

    def covered(place: Place) -> Iterator[str]:
        yield from map(hashes.__getitem__, place.parts)
        if not place.believed:
            yield verbatim(*neighbours.reach(place))

    variants: dict[str, list[Place]] = {}
    for place in found:
        variants.setdefault(place.name, []).append(place)
    definitions = {name: definition(name, each, covered) for name, each in variants.items()}
    return Outline(digest(canonical.of(source.root)), definitions)


def definition(
    name: str, variants: list[Place], covered: Callable[[Place], Iterator[str]]
) -> Definition:
    return Definition(
        name,
        digest(" ".join(part for place in variants for part in covered(place)).encode()),
        tuple(dict.fromkeys(map(span, variants))),
        all(place.believed for place in variants),
    )


def span(place: Place) -> Span:
    row, column = place.last.end_point
    # A node that takes in its line's end, as a C macro does, stops at the start of the next line.
    return place.first.start_point[0] + 1, row + 1 if column else row


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=HASH_BYTES).hexdigest()
