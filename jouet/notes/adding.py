"""Read a batch of notes from JSON, and store all of them or none."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from jouet import agents
from jouet.base import files
from jouet.base.errors import Precondition
from jouet.base.redact import holds_secret
from jouet.base.text import count, shorten
from jouet.notes import dependencies, index, links, merging, store, validate
from jouet.notes.draft import (
    DECISION,
    Draft,
    check_typed_kind,
    convert,
    kind_named,
    refusal,
    tidied,
)
from jouet.notes.project_files import Project
from jouet.notes.record import Note, Source
from jouet.store.checkout import Checkout

MAX_CHARACTERS = 64 << 20
MAX_NOTES = 50_000
TITLE_FROM_TEXT = 120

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


def of_text(text: str) -> list[Entry]:
    """Make a rule of a sentence. It rests on any code that it names, and is else a decision."""
    if not text.strip():
        raise Precondition("--text is empty")
    if holds_secret(text):  # The title may cut one short.
        raise refusal("--text", "holds a secret", "say where it is kept, and leave its value out")
    title = shorten(" ".join(text.split()), TITLE_FROM_TEXT)
    return [Entry("--text", Draft(DECISION, title, text))]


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


ID_DIGITS = 10

Outcome = Literal["added", "merged", "unchanged"]


class Added(NamedTuple):
    note: Note
    outcome: Outcome


def add(checkout: Checkout, entries: Sequence[Entry], *, fixed: bool = False) -> list[Added]:
    """What became of each entry, in their order. `fixed` is for a batch of behaviors."""
    project = Project.of(checkout)
    notes = []
    for place, given in entries:
        with at(place):
            notes.append(_prepared(project, given))
    project.code.save()
    stored = index.every_note(checkout.caller)
    neighbours = links.Neighbours([*stored, *notes])
    results: list[Added] = []

    def change(records: Mapping[str, Note]) -> dict[str, Note | None]:
        results.clear()
        changed: dict[str, Note] = {}
        typed = []
        for (place, given), note in zip(entries, notes, strict=True):
            with at(place):
                result = _settled(
                    checkout, given, note, changed.get(note.id) or records.get(note.id)
                )
            if fixed and not result.note.fixed:
                outcome: Outcome = "added" if result.outcome == "added" else "merged"
                result = Added(replace(result.note, fixed=True, updated_at=checkout.now()), outcome)
            results.append(result)
            if result.outcome != "unchanged":
                changed[note.id] = result.note
                typed += [note.id] if isinstance(given, Draft) else []
        for id in typed:
            changed[id] = replace(changed[id], links=neighbours.of(changed[id]))
        for other in {link for id in typed for link in changed[id].links} - changed.keys():
            if known := records.get(other):
                changed[other] = replace(known, links=neighbours.of(known))
        results[:] = [Added(changed.get(note.id, note), outcome) for note, outcome in results]
        return dict(changed)

    store.change(checkout, change, f"Add {count(len(notes), 'note')}")
    return results


def _prepared(project: Project, given: Draft | Note) -> Note:
    if isinstance(given, Note):
        validate.check_exported(project, given)
        return given
    check_typed_kind(given.kind)
    session = agents.session_id(project.checkout.caller.env)
    source = Source("agent" if session else "human", session)
    note = validate.prepare(
        project, given, source, is_decision=given.kind.strip().lower() == DECISION
    )
    dependencies.refuse_mistyped(project, note)
    return note if given.id else replace(note, id=_id_of(given))


def _id_of(draft: Draft) -> str:
    """The same draft gets the same id, so adding it again, even in another clone, adds nothing."""
    draft = tidied(draft)
    content = msgspec.json.encode([draft.kind, draft.title, draft.body, draft.answers, draft.deps])
    return hashlib.sha256(content).hexdigest()[:ID_DIGITS]


def _settled(checkout: Checkout, given: Draft | Note, note: Note, known: Note | None) -> Added:
    if known is None:
        return Added(note, "added")
    same_text = (known.title, known.body) == (note.title, note.body)
    if isinstance(given, Draft):
        if given.id and not same_text:
            hint = f"`jouet notes edit {note.id}` changes it"
            raise refusal("id", f"another note is {note.id} already", hint)
        return Added(known, "unchanged")
    if note.updated_at == known.updated_at and Draft.of(note) != Draft.of(known):
        note = replace(note, updated_at=checkout.now())  # The export was edited by hand.
    merged = merging.merged(known, note)
    return Added(merged, "unchanged" if merged == known else "merged")
