"""Define what is known of a source file, in a form that can be cached."""

from __future__ import annotations

from msgspec import Struct

Span = tuple[int, int]
"""A first and a last line, counted from 1."""


class Definition(Struct, frozen=True, array_like=True, gc=False):
    """A check of many notes decodes thousands of these, so they are kept small."""

    name: str
    """Qualified with dots in every language, as in `Class.method`."""
    hash: str
    spans: tuple[Span, ...]
    """One for each overload or variant."""
    believed: bool = True
    """False if the parser failed in or beside it, so that its spans may be wrong.

    Its hash then covers, byte for byte, all the text that may belong to it.
    """


class Outline(Struct, frozen=True):
    hash: str
    definitions: dict[str, Definition] = {}

    def find(self, symbol: str) -> list[Definition]:
        """The definition of exactly that name, or else all whose names end with it."""
        name = symbol.replace("::", ".")
        # A `#` is Ruby's separator, and also the first letter of a private name in JavaScript.
        spellings = (name, name.replace("#", ".#"), name.replace("#", "."))
        for spelling in spellings:
            if spelling in self.definitions:
                return [self.definitions[spelling]]
        endings = tuple("." + spelling.lstrip(".") for spelling in spellings)
        return [found for found in self.definitions.values() if f".{found.name}".endswith(endings)]


class Vocabulary(Struct, frozen=True):
    """Each is listed once, in the order of first appearance."""

    identifiers: tuple[str, ...] = ()
    messages: tuple[str, ...] = ()
    docstrings: tuple[str, ...] = ()


class Call(Struct, frozen=True):
    name: str
    """The last part of what is called: `send` in `self.client.send()`."""
    line: int
    within: str | None
    """The innermost definition that holds the call."""
