"""Marking a skill's card as broken, and as holding again."""

from __future__ import annotations

from datetime import datetime

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import Precondition, Usage
from jouet.learning.skills import cards, files
from jouet.learning.verify.verdicts import gone
from jouet.notes import confirming, freshness, index, intake, store
from jouet.notes.code import Code
from jouet.notes.project import Project
from jouet.notes.record import Note, Objection
from jouet.text import some


def broken(note: Note, code: Code, at: datetime, why: str) -> Note:
    """`note`, not served until its file changes and is scanned, or a person reviews it."""
    objection = Objection(at, why, freshness.fingerprint(code, note))
    return replace(note, objections=(objection,), updated_at=at)


def holding(checkout: Checkout, code: Code, card: Note) -> Note:
    """`card` as true of today's code. Nothing is stored."""
    skill = files.read(code, files.path_of(card))
    if skill is None or not (missing := gone(code, card)):
        return confirming.confirmed(checkout, code, card)
    why = f"the skill holds without {some(missing)}"
    why += "".join(f", after being broken: {last.why}" for last in card.objections[-1:])
    deps = files.named(Project(checkout, code), skill)[: 1 + files.MAX_NAMED]
    return intake.rewritten(checkout, code, card, why=why, deps=deps)


def review(checkout: Checkout, id_or_name: str) -> Note:
    """A person says that the skill holds, whatever was held against it."""
    code = Code(checkout.caller)
    id = index.using(checkout.caller, lambda mirror: _the_card(mirror, id_or_name)).id

    def reviewed(card: Note) -> Note:
        if not cards.is_current(code, card):
            problem = f"{files.path_of(card)} has changed or gone since card {id} was written"
            raise Precondition(problem, hint="`jouet notes skills scan` brings the card up to date")
        return holding(checkout, code, card)

    card = store.change_one(checkout, id, reviewed, f"Review the skill of note {id}")
    code.save()
    return card


def _the_card(mirror: index.Index, typed: str) -> Note:
    match cards.named(mirror, [typed]) or [mirror.get(typed)]:
        case [note] if note.kind == "skill":
            return note
        case [note]:
            hint = f"`jouet notes confirm {note.id}` accepts the code for it"
            raise Precondition(f"note {note.id} is a {note.kind}, not a skill's card", hint=hint)
        case several:
            raise Usage(f"several cards have that name: {some([card.id for card in several])}")
