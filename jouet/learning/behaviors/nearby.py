"""Where a behavior may have moved to: the definitions that changed along with its own."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jouet.checkout import Checkout
from jouet.learning import prompts
from jouet.learning.behaviors.sides import Sides
from jouet.notes import commits
from jouet.notes.code import Code
from jouet.notes.freshness import version
from jouet.notes.record import Note
from jouet.symbols import language_of

MOST_FILES = 60
MOST_SHOWN = 10
DEFINITION_CHARACTERS = 1200


def shown(checkout: Checkout, code: Code, note: Note) -> str:
    """Those that the note's deps use come first, and then those most like the note."""
    own = {(dep.path, dep.symbol) for dep in note.deps}
    used = _words(" ".join(code.text(path, symbol) or "" for path, symbol in own if symbol))
    said = _words(f"{note.title} {note.body} {' '.join(dep.pointer for dep in note.deps)}".lower())
    texts = {
        (path, symbol): code.text(path, symbol) or ""
        for path, symbol in _changed(checkout, code, note)
        if (path, symbol) not in own
    }

    def closeness(place: tuple[str, str]) -> tuple[bool, int]:
        return place[1].rpartition(".")[2] in used, len(said & _words(texts[place].lower()))

    best = sorted(texts, key=closeness, reverse=True)
    parts = [
        prompts.quoted("definition", f"{':'.join(place)}\n{texts[place]}", DEFINITION_CHARACTERS)
        for place in best[:MOST_SHOWN]
    ]
    if rest := best[MOST_SHOWN:]:
        parts.append(f"[{len(rest)} more left out]")
    return "\n".join(parts) or "None."


def _changed(checkout: Checkout, code: Code, note: Note) -> Iterator[tuple[str, str]]:
    since = note.verified_commit and commits.named(checkout.repository, note.verified_commit)
    own = dict.fromkeys(dep.path for dep in note.deps)
    if not since:  # With nothing to compare, anything in the note's files may be new.
        for path in own:
            if outline := code.outline(path):
                yield from ((path, name) for name in outline.definitions)
        return
    sides = Sides(checkout, code, since, None)
    folders = {path.rpartition("/")[0] for path in own}
    paths = sorted(
        filter(language_of, sides.files),
        key=lambda path: (path not in own, path.rpartition("/")[0] not in folders),
    )
    for path in paths[:MOST_FILES]:
        old, new = sides.outlines(path)
        names = new.definitions if new else ()
        yield from ((path, name) for name in names if version(old, name) != version(new, name))


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
