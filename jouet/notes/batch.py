"""Reading notes as JSON: one note, one on each line, or an array."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from jouet import files
from jouet.errors import Precondition
from jouet.notes.draft import Draft, convert, kind_named, refusal
from jouet.notes.record import Note

MAX_CHARACTERS = 64 << 20
MAX_NOTES = 50_000

_BLANK = re.compile(r"[\s\ufeff]*")
"""Files that were joined with `cat` may each bring a BOM."""


class Entry(NamedTuple):
    place: str
    """Such as `line 3`."""
    note: Draft | Note
    """A `Note` is one that was exported."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Say where in the input a refusal arose."""
    try:
        yield
    except Precondition as error:
        raise Precondition(f"{place}: {error.message}", hint=error.hint) from None


def text_of(file: Path) -> str:
    """`-` is standard input."""
    return files.read_text(files.given(file), MAX_CHARACTERS)


def read(text: str) -> list[Entry]:
    entries = []
    for place, value in values(text):
        with at(place):
            entries.append(Entry(place, note_in(value)))
        if len(entries) > MAX_NOTES:
            raise Precondition(f"a batch holds at most {MAX_NOTES} notes", hint="split it")
    return entries


def values(text: str) -> Iterator[tuple[str, Any]]:
    """Each JSON value in `text` and where it starts, with arrays taken apart."""
    decoder = json.JSONDecoder()
    line, start, end = 1, 0, 0
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        line += text.count("\n", start, blank.end())
        start = blank.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            problem = f"{error.msg.removesuffix(' at')} at {where}"
            raise Precondition(f"line {line}: not valid JSON: {problem}") from None
        except (RecursionError, ValueError):
            raise Precondition(f"line {line}: the JSON is too deep or a number too long") from None
        if isinstance(value, dict) and value.keys() == {"notes"}:
            value = value["notes"]  # As `export --json` prints them.
        if isinstance(value, list):
            yield from ((f"line {line}, note {n}", item) for n, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def note_in(value: object) -> Draft | Note:
    if not isinstance(value, dict) or "created_at" not in value:
        return convert(value, Draft)
    if unknown := sorted(value.keys() - set(Note.__struct_fields__)):
        raise refusal(unknown[0], "is not a field of a note")
    return convert(value | {"kind": kind_named(str(value.get("kind")))}, Note)
