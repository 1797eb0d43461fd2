"""The words that a note is found by: its own, and those of the code that it rests on."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from jouet import symbols
from jouet.notes.freshness import holds
from jouet.notes.search import messages

if TYPE_CHECKING:
    from jouet.notes.code import Code
    from jouet.notes.record import Dep, Note

POINTER_PATH = r"(?<![\w./-])[\w./-]{1,200}:(?=[^\W\d])"
COMMENT = r"\s*(?://|/\*|\*|#(?!\w))"
# A large class mentions nearly everything, so only the start of its vocabulary is searched.
MOST_IDENTIFIERS = 200
MOST_STRINGS = 40
MANUAL_CHARACTERS = 1500


class Wording(NamedTuple):
    identifiers: list[str]
    strings: list[str]
    manuals: list[str]
    """For each definition, the comment above it and its docstring."""


def prose(note: Note) -> str:
    """The body without the paths of its pointers, which would make the notes on a file alike."""
    return re.sub(POINTER_PATH, lambda path: "" if "." in path[0] else path[0], note.body)


def followed(note: Note, code: Code) -> list[Dep]:
    """The note's deps where they are now, since a move needn't have been confirmed."""

    def now(dep: Dep) -> Dep:
        if holds(code, dep, dep.path):
            return dep
        return replace(dep, path=code.moves.of(note, dep, search=True) or dep.path)

    return [*map(now, note.deps)]


def of_code(deps: Iterable[Dep], code: Code) -> Wording:
    """A whole file is about too much for its words to count."""
    identifiers: dict[str, None] = {}
    strings: dict[str, None] = {}
    manuals = []
    for dep in deps:
        if not dep.symbol or not (definition := code.definition(dep.path, dep.symbol)):
            continue
        lines = (code.text(dep.path) or "").split("\n")
        source = "\n".join("\n".join(lines[first - 1 : last]) for first, last in definition.spans)
        # Parsed by itself, so that many notes on a long file don't each pay for all of it.
        found = symbols.vocabulary(dep.path, source.encode())
        identifiers |= dict.fromkeys(found.identifiers)
        strings |= dict.fromkeys(text[: messages.LONGEST] for text in found.messages)
        comments = (_comment_above(lines, first) for first, _ in definition.spans)
        manuals.append("\n".join([*comments, *found.docstrings[:1]])[:MANUAL_CHARACTERS])
    sentences_first = sorted(strings, key=lambda text: " " not in text)
    return Wording([*identifiers][:MOST_IDENTIFIERS], sentences_first[:MOST_STRINGS], manuals)


def _comment_above(lines: list[str], line: int) -> str:
    upwards = takewhile(re.compile(COMMENT).match, reversed(lines[: line - 1]))
    return "\n".join(reversed([*upwards]))
