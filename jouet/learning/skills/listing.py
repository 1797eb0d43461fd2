"""Each skill in a worktree, with the state of its card."""

from __future__ import annotations

from jouet.checkout import Checkout
from jouet.learning.skills import cards, files, scanning
from jouet.notes import index
from jouet.notes.code import Code
from jouet.notes.freshness import judge
from jouet.notes.project import Project
from jouet.notes.record import Note
from jouet.records import Record


class Listed(Record, frozen=True):
    name: str
    path: str
    status: str
    """A note's status, or `new`, `changed`, `copy` or `archived`."""
    id: str | None = None
    title: str | None = None
    why: str | None = None


def skills(checkout: Checkout) -> list[Listed]:
    code = Code(checkout.caller)
    known = {card.id: card for card in index.using(checkout.caller, cards.every)}
    found = files.find(Project(checkout, code))
    originals = {code.hash(skill.path): skill for skill in scanning.originals(code, found, known)}
    listed = []
    for skill in found:
        if (original := originals[code.hash(skill.path)]) != skill:
            listed.append(Listed(skill.name, skill.path, "copy", why=f"of {original.path}"))
        elif card := known.get(skill.id):
            status, why = _state(code, card)
            listed.append(Listed(skill.name, skill.path, status, card.id, card.title, why))
        else:
            listed.append(Listed(skill.name, skill.path, "new"))
    code.save()
    return listed


def _state(code: Code, card: Note) -> tuple[str, str | None]:
    if card.archived:
        return "archived", card.archived.why
    if not cards.is_current(code, card):
        return "changed", None
    verdict = judge(code, card)
    if verdict.objection:
        return verdict.status, verdict.objection.why
    return verdict.status, ", ".join(map(str, verdict.changed)) or None
