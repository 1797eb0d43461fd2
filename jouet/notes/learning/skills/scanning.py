"""List a worktree's skills, and bring their cards in line with the files."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from msgspec.structs import replace

from jouet.base.records import Record
from jouet.base.text import count
from jouet.llm.queue import Item
from jouet.llm.runner import tokens_in
from jouet.notes import archive, index, store
from jouet.notes.code import Code
from jouet.notes.freshness import judge
from jouet.notes.learning import items
from jouet.notes.learning.skills import cards, find_skills
from jouet.notes.learning.skills.find_skills import Skill
from jouet.notes.project_files import Project
from jouet.notes.record import Archival, Note
from jouet.store.checkout import Checkout

GONE = "its skill file is gone"
COPY = "its skill file is a copy of another"
OVERHEAD_TOKENS = 600
"""The instructions and the reply."""


@dataclass(frozen=True, slots=True)
class Scan:
    items: list[Item] = field(default_factory=list)
    archived: list[Note] = field(default_factory=list)
    restored: list[Note] = field(default_factory=list)
    over_limit: list[str] = field(default_factory=list)
    """The paths of the new or changed files that were not queued."""


def scan(checkout: Checkout, *, limit: int | None = None, dry_run: bool = False) -> list[Item]:
    return run(checkout, limit=limit, dry_run=dry_run).items


def run(checkout: Checkout, *, limit: int | None = None, dry_run: bool = False) -> Scan:
    """Queue each new or changed skill file, and archive or restore the cards that need it."""
    code, done = Code(checkout.caller), Scan()
    known = {card.id: card for card in index.using(checkout.caller, cards.every)}
    skills = find_skills.find(Project(checkout, code))
    carded = {skill.id: skill for skill in without_copies(code, skills, known)}
    for skill in carded.values():
        card = known.get(skill.id)
        if card and card.archived:
            if card.archived.why not in (GONE, COPY):
                continue  # Someone chose to do without it.
            done.restored.append(card)
        if card and cards.is_current(code, card):
            continue
        if limit is not None and len(done.items) >= limit:
            done.over_limit.append(skill.path)
        else:
            done.items.append(_item(checkout, skill, dry_run))
    present = {skill.id for skill in skills}
    for card in known.values():
        if card.archived or card.id in carded:
            continue
        if card.id in present or not find_skills.read(code, find_skills.path_of(card)):
            why = COPY if card.id in present else GONE
            done.archived.append(replace(card, archived=Archival(checkout.now(), why)))
    if not dry_run:
        _shelve(checkout, done)
    code.save()
    return done


def without_copies(code: Code, skills: list[Skill], known: dict[str, Note]) -> list[Skill]:
    """One of each set of identical files: the first that has a card, or else the first."""
    copies = defaultdict(list)
    for skill in skills:
        copies[code.hash(skill.path)].append(skill)

    def rank(skill: Skill) -> tuple[bool, bool]:
        card = known.get(skill.id)
        return card is None, bool(card and card.archived and card.archived.why in (GONE, COPY))

    return [min(same, key=rank) for same in copies.values()]


def _item(checkout: Checkout, skill: Skill, dry_run: bool) -> Item:
    key, subject = f"{checkout.root}\0{skill.path}", {"path": skill.path}
    tokens = OVERHEAD_TOKENS + tokens_in(min(len(skill.text), find_skills.MAX_CHARACTERS))
    return items.queue(checkout, cards.NAME, key, subject, tokens, dry_run=dry_run)


def _shelve(checkout: Checkout, done: Scan) -> None:
    def archived(notes: store.Notes) -> store.Changes:
        return {
            card.id: replace(notes[card.id], archived=card.archived, updated_at=checkout.now())
            for card in done.archived
            if card.id in notes
        }

    if done.archived:
        store.change(checkout, archived, f"Archive {count(len(done.archived), 'card')}")
    if done.restored:
        archive.restore(checkout, [card.id for card in done.restored])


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
    found = find_skills.find(Project(checkout, code))
    originals = {code.hash(skill.path): skill for skill in without_copies(code, found, known)}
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
