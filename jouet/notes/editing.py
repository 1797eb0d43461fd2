"""Changing some fields of a stored note."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.notes import intake, links, store
from jouet.notes.code import Code
from jouet.notes.draft import Draft, Pointer, check, check_typed_kind, convert, refusal, tidied
from jouet.notes.record import Note

FIELDS = ("kind", "title", "body", "answers", "deps", "confidence")


class Edited(NamedTuple):
    note: Note
    fields: list[str]
    """Those that changed."""
    dropped: list[str]
    """What the note rested on before, and no longer does."""


def edit(checkout: Checkout, opened: Note, typed: Mapping[str, Any]) -> Edited:
    """Apply the fields of `typed` that differ from `opened`, whatever was stored meanwhile."""
    if fixed := sorted(typed.keys() - set(FIELDS)):
        raise refusal(fixed[0], f"can't be edited; {', '.join(FIELDS)} can")
    before = Draft.of(opened)
    after = tidied(convert(msgspec.to_builtins(before) | dict(typed), Draft))
    after = replace(after, deps=tuple(map(Pointer.of, after.deps)))
    changes = {f: getattr(after, f) for f in FIELDS if getattr(after, f) != getattr(before, f)}
    if not changes:
        return Edited(opened, [], [])
    if "kind" in changes:
        check_typed_kind(after.kind)
    code = Code(checkout.caller)
    note = store.change_one(
        checkout,
        opened.id,
        lambda note: _changed(checkout, code, note, changes),
        f"Edit note {opened.id}",
    )
    code.save()
    kept = {dep.pointer for dep in note.deps}
    return Edited(note, list(changes), [d.pointer for d in opened.deps if d.pointer not in kept])


def _changed(checkout: Checkout, code: Code, note: Note, changes: dict[str, Any]) -> Note:
    why = f"edited its {', '.join(changes)}"
    if "body" in changes or "deps" in changes:
        new = intake.rewritten(checkout, code, note, why=why, **changes)
        return links.linked(checkout.caller, new)
    # A new label is no sign that anyone checked the claim, so a stale note stays stale.
    new = intake.without_outdated(note, replace(note, **changes, updated_at=checkout.now()))
    check(new)
    return replace(new, history=(*note.history, intake.revision(note, new, why)))
