"""Recognising a message of the code in a request, where its placeholders are filled in."""

from __future__ import annotations

import re
from collections.abc import Iterable
from itertools import pairwise

from jouet.notes.search.english import is_filler

PLACEHOLDER = r"[$#]?\{[^{}]{0,80}\}|%(?:\(\w+\))?[-+#.\d]{0,8}[a-zA-Z]|\\[nrt]"
PUNCTUATION = str.maketrans(dict.fromkeys("!\"#$%&'()*+,-./:;<=>?@[\\]^`{|}~", " "))
LONGEST = 400
FEWEST_WORDS = 3
SURE_AT_WORDS = 6

Pairs = set[tuple[str, str]]


def template(message: str) -> str | None:
    """The words of `message`, with `*` for each placeholder. None if they tell too little."""
    pieces = [_words(piece) for piece in re.split(PLACEHOLDER, message[:LONGEST])]
    words = [word for piece in pieces for word in piece]
    if len(words) < FEWEST_WORDS or all(map(is_filler, words)):
        return None
    return " * ".join(" ".join(piece) for piece in pieces if piece)


def pairs(text: str) -> Pairs:
    return set(pairwise(_words(text)))


def best(templates: Iterable[str], request: Pairs) -> tuple[str, float]:
    """The template that the request most surely quotes, and how surely."""
    return max(((each, _quoted(each, request)) for each in templates), key=lambda found: found[1])


def _quoted(template: str, request: Pairs) -> float:
    """How surely the request quotes the message, from 0 to 1. It may quote a part of a long one."""
    written = {pair for pair in pairwise(template.split()) if "*" not in pair}
    found = written & request
    if len(found) < FEWEST_WORDS - 1 or all(is_filler(word) for pair in found for word in pair):
        return 0
    if found == written:
        return min(1, (len(found) + 1) / (SURE_AT_WORDS - 1))
    return 1 if len(found) >= SURE_AT_WORDS - 1 else (len(found) / len(written)) ** 2 / 2


def _words(text: str) -> list[str]:
    return text.lower().translate(PUNCTUATION).split()
