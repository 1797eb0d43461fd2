"""A file's outline: its hash, and one for each name that it defines."""

from __future__ import annotations

import hashlib

from jouet.symbols.canonical import SEPARATOR, Canonical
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
    forms = [SEPARATOR.join(map(canonical.of, place.parts)) for place in reversed(found)]
    variants: dict[str, list[tuple[Place, bytes]]] = {}
    for place, form in zip(found, reversed(forms), strict=True):
        variants.setdefault(place.name, []).append((place, form))
    definitions = {name: definition(name, each) for name, each in variants.items()}
    return Outline(digest(canonical.of(source.root)), definitions)


def definition(name: str, variants: list[tuple[Place, bytes]]) -> Definition:
    return Definition(
        name,
        digest(SEPARATOR.join(form for _, form in variants)),
        tuple(dict.fromkeys(span(place) for place, _ in variants)),
        all(place.believed for place, _ in variants),
    )


def span(place: Place) -> Span:
    row, column = place.last.end_point
    # A node that takes in its line's end, as a C macro does, stops at the start of the next line.
    return place.first.start_point[0] + 1, row + 1 if column else row


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=HASH_BYTES).hexdigest()
