"""This package finds the definitions in a source file, and hashes them regardless of layout.

Everything here is a pure function of a file's name and bytes. Importing this package loads no
parser: a reader of cached outlines needs only the records.
"""

from __future__ import annotations

from collections.abc import Iterable

from jouet.notes.symbols.languages import language_of
from jouet.notes.symbols.records import Call, Definition, Outline, Span, Vocabulary

__all__ = [
    "VERSION",
    "Call",
    "Definition",
    "Outline",
    "Span",
    "Vocabulary",
    "calls",
    "language_of",
    "outline",
    "vocabulary",
]

VERSION = 2
"""Changes when the outline of some file would, so that caches can be keyed by it."""


def outline(path: str, data: bytes) -> Outline:
    """A file's hash and its definitions. A file that isn't parsed has only the hash."""
    from jouet.notes.symbols import hashes

    return hashes.outline(path, data)


def vocabulary(path: str, data: bytes, spans: Iterable[Span] | None = None) -> Vocabulary:
    """The names, strings and docstrings on those lines, or without `spans` in the whole file."""
    from jouet.notes.symbols import mentions

    return mentions.vocabulary(path, data, spans)


def calls(path: str, data: bytes) -> list[Call]:
    """Each call of something that has a name, in the order of the file."""
    from jouet.notes.symbols import mentions

    return mentions.calls(path, data)
