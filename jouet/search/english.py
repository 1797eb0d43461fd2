"""Look up a word's stem, its synonyms and how common it is."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache, lru_cache
from pathlib import Path

PLURALS = {"ies": "y", "ied": "y", "ss": "ss", "us": "us", "s": ""}
ENDINGS = {
    "ically": "ic",
    "ily": "y",
    "ly": "",
    "ation": "at",
    "tion": "t",
    "eed": "eed",
    "ed": "",
    "ing": "",
}
SHORTEST_STEM = 3
REMEMBERED_WORDS = 50_000
FOREIGN = 0.5
"""The specificity of a word outside ASCII. We have no list to tell the common ones by."""


@lru_cache(maxsize=REMEMBERED_WORDS)
def stem(word: str) -> str:
    """`word` without its inflection. It need only be the same for each form, not be a word."""
    for endings in (PLURALS, ENDINGS):
        if ending := next(filter(word.endswith, endings), None):
            shorter = word.removesuffix(ending) + endings[ending]
            word = shorter if len(shorter) >= SHORTEST_STEM else word
    if len(word) > SHORTEST_STEM and word[-1].isalpha() and word[-1] in ("e", word[-2]):
        return word[:-1]
    return word


def is_filler(word: str) -> bool:
    return len(word) < 2 or word.isdigit() or word in _common()[0]


def specificity(term: str) -> float:
    """How much `term` would say of a subject in any project, from 0 to 1."""
    return _common()[1].get(term, 1.0) if term.isascii() else FOREIGN


def synonyms(stems: Iterable[str]) -> set[str]:
    """The stems that someone might use in place of these."""
    return {other for each in stems for other in _thesaurus().get(each, ())}


@cache
def _thesaurus() -> dict[str, set[str]]:
    text = Path(__file__).with_name("synonyms.txt").read_text("utf-8")
    found: dict[str, set[str]] = {}
    for line in text.partition("\n\n")[2].splitlines():
        stems = set(map(stem, line.split()))
        for each in stems:
            found.setdefault(each, set()).update(stems)
    return found


@cache
def _common() -> tuple[set[str], dict[str, float]]:
    """The words that say nothing, and the specificity of each common stem."""
    text = Path(__file__).with_name("common.txt").read_text("utf-8")
    filler, *graded = (section.partition("\n") for section in text.split("\n= ")[1:])
    grades: dict[str, float] = {}
    for heading, _, stems in graded:
        grades |= dict.fromkeys(stems.split(), float(heading.split()[0]))
    return set(filler[2].split()), grades
