"""Storing a batch of notes: all of them or none, and none of them twice."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.notes import batch, index, intake, links, merging, store
from jouet.notes.draft import Draft, check_typed_kind, refusal, tidied
from jouet.notes.project import Project
from jouet.notes.record import Note, Source
from jouet.text import count

ID_DIGITS = 10

Outcome = Literal["added", "merged", "unchanged"]


class Added(NamedTuple):
    note: Note
    outcome: Outcome


def add(checkout: Checkout, entries: Sequence[batch.Entry], *, fixed: bool = False) -> list[Added]:
    """What became of each entry, in their order. `fixed` is for a batch of behaviors."""
    project = Project.of(checkout)
    notes = []
    for place, given in entries:
        with batch.at(place):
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
            with batch.at(place):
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
        intake.check_exported(project, given)
        return given
    check_typed_kind(given.kind)
    session = project.checkout.caller.session
    note = intake.prepare(project, given, Source("agent" if session else "human", session))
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
