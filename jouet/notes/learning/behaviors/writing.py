"""Let a person add, accept or promote a behavior."""

from __future__ import annotations

from collections.abc import Callable

from msgspec.structs import replace

from jouet.base.errors import Precondition
from jouet.notes import adding, freshness, links, store
from jouet.notes.code import Code
from jouet.notes.draft import refusal
from jouet.notes.learning.behaviors import design_documents
from jouet.notes.record import Note, Revision
from jouet.store.checkout import Checkout


def add(checkout: Checkout, text: str, *, fixed: bool) -> list[adding.Added]:
    """As `notes add`, but `kind` may be left out."""
    entries = []
    for place, value in adding.values(text):
        with adding.at(place):
            given = adding.note_in(
                {"kind": "behavior"} | value if isinstance(value, dict) else value
            )
            if given.kind.strip().lower() != "behavior":
                raise refusal("kind", "must be behavior", "`jouet notes add` takes other kinds")
        entries.append(adding.Entry(place, given))
    return adding.add(checkout, entries, fixed=fixed)


def promote(checkout: Checkout, id: str, *, fixed: bool) -> Note:
    """Make a rule a behavior, or set whether a behavior is fixed."""

    def promoted(code: Code, note: Note) -> Note:
        if note.proposed:
            hint = f"`jouet notes behavior accept {note.id}` makes it a behavior"
            raise Precondition(f"note {note.id} is a draft", hint=hint)
        if note.kind == "behavior":
            why = "made fixed" if fixed else "made mutable"
            return note if note.fixed == fixed else _made(checkout, note, why, fixed)
        if note.kind != "rule":
            raise Precondition(f"note {note.id} is a {note.kind}, and only a rule can be promoted")
        _check_true_today(code, note)
        return _made(checkout, note, "promoted from a rule", fixed)

    return _change(checkout, id, promoted, "Promote")


def accept(checkout: Checkout, id: str, *, fixed: bool) -> Note:
    def accepted(code: Code, note: Note) -> Note:
        if not note.proposed:
            hint = "`jouet notes behavior propose` lists the drafts"
            raise Precondition(f"note {note.id} is not a draft", hint=hint)
        path = design_documents.path_in(note.source)
        if (
            document := design_documents.read(code, path)
        ) is None or document.source != note.source:
            raise Precondition(
                f"{path} has changed since {note.id} was drafted from it",
                hint="`jouet notes behavior propose` drafts from it again",
            )
        _check_true_today(code, note)
        return _made(checkout, note, f"accepted, as drafted from {path}", fixed)

    return _change(checkout, id, accepted, "Accept")


def _check_true_today(code: Code, note: Note) -> None:
    if note.archived or note.retired:
        state = "archived" if note.archived else "retired"
        hint = f"`jouet notes restore {note.id}` brings it back"
        raise Precondition(f"note {note.id} is {state}", hint=hint)
    if changed := freshness.judge(code, note).changed:
        raise Precondition(
            f"the code under note {note.id} has changed: {', '.join(map(str, changed))}",
            hint=f"if it still holds, run `jouet notes confirm {note.id}` first",
        )


def _made(checkout: Checkout, note: Note, why: str, fixed: bool) -> Note:
    now = checkout.now()
    history = (*note.history, Revision(now, why))
    return replace(
        note, kind="behavior", fixed=fixed, proposed=False, history=history, updated_at=now
    )


def _change(checkout: Checkout, id: str, made: Callable[[Code, Note], Note], verb: str) -> Note:
    code = Code(checkout.caller)
    id = store.get(checkout, id).id
    note = store.change_one(
        checkout,
        id,
        lambda note: links.linked(checkout.caller, made(code, note)),
        f"{verb} note {id}",
    )
    code.save()
    return note
