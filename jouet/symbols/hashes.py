"""A file's outline: its hash, and one for each name that it defines."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Iterator
from functools import cache

from jouet.symbols.canonical import Canonical
from jouet.symbols.doubt import Neighbours
from jouet.symbols.records import Definition, Outline, Span
from jouet.symbols.sites import Place, places
from jouet.symbols.source import parse, plain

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
