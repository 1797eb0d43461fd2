"""Checking the code that a model's text points to."""

from __future__ import annotations

import re
from contextlib import suppress

from jouet.notes import pointers
from jouet.notes.draft import refusal
from jouet.notes.project import Project, Unfit
from jouet.symbols import language_of


def check_pointers(project: Project, text: str, *, field: str = "body", excused: str = "") -> None:
    """Refuse a `path:Symbol` that leads nowhere, unless the text `excused` has it too."""
    allowed = set(pointers.located(excused))
    for path, symbol in pointers.located(text):
        if (path, symbol) in allowed:
            continue
        try:
            if language_of(path):
                outline = project.code.outline(project.file(path))
                found = bool(outline and outline.find(symbol))
            else:
                found = f"{path}:" not in text or not _lacks_word(project, path, symbol)
        except Unfit as problem:
            raise refusal(field, str(problem)) from None
        if not found:
            raise refusal(field, f"{path} doesn't define {symbol}")


def _lacks_word(project: Project, path: str, symbol: str) -> bool:
    """Much that is spelled like a pointer names no file, such as `npm run test:unit`."""
    with suppress(Unfit):
        text = project.code.text(project.file(path))
        return text is not None and re.split(r"::|[.#]", symbol)[-1] not in text
    return False
