"""Have a model write a card, which is the note for a new or changed skill."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.records import Record
from jouet.base.text import code as span
from jouet.base.text import printable
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.notes import store, validate
from jouet.notes.code import Code
from jouet.notes.draft import MAX_POINTER_CHARACTERS, Draft, refusal
from jouet.notes.index import Index
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.proposals import check_pointers
from jouet.notes.learning.skills import find_skills
from jouet.notes.learning.skills.find_skills import Skill
from jouet.notes.project_files import Project
from jouet.notes.record import DEFAULT_CONFIDENCE, Note, Source

NAME = "card"
PROMPT = Path(__file__).with_name("card.md")
MAX_BODY_CHARACTERS = 1200
"""A card points at its skill, and doesn't stand in for it."""


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    title: str
    body: str
    answers: tuple[str, ...] = ()


class Carding(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        skill = _uncarded(code, store.collection(checkout).read(), item)
        items.shown(caller, item, code.hash(skill.path) or "")
        return prompts.fill(
            PROMPT,
            path=prompts.bounded(span(skill.path), MAX_POINTER_CHARACTERS),
            skill=prompts.quoted("skill", skill.text, find_skills.MAX_CHARACTERS),
        )

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        project = Project.of(checkout)
        reply = replies.read(reply_text, Reply)
        skill = _uncarded(project.code, store.collection(checkout).read(), item)
        items.check_unchanged(caller, item, project.code.hash(skill.path) or "")
        card = store.change(
            checkout,
            lambda notes: {skill.id: _card(project, skill, reply, notes.get(skill.id))},
            f"Write the card of a skill, note {skill.id}",
        )[skill.id]
        project.code.save()
        untold_counts.add(checkout.caller, "written for a skill")
        line = f"wrote card {card.id}: {card.title}"
        if (more := len(find_skills.named(project, skill)) - 1 - find_skills.MAX_NAMED) > 0:
            line += f"; it doesn't rest on the last {more} of the things that the skill names"
        return printable(line)


def every(index: Index) -> list[Note]:
    return [note for note in index.notes() if note.kind == "skill"]


def named(index: Index, skill_names: Iterable[str]) -> list[Note]:
    """The cards of skills, each given by its name, as `plugin:name`, or by its folder or file."""
    folders = (PurePosixPath(name.removesuffix(find_skills.FILE)).name for name in skill_names)
    names = {spelling for name in folders for spelling in (name, name.rpartition(":")[2]) if name}
    return [
        card
        for card in every(index)
        if not card.archived
        and (
            PurePosixPath(find_skills.path_of(card)).parent.name in names
            or card.body.startswith(tuple(map(_opening, names)))
        )
    ]


def is_current(code: Code, card: Note) -> bool:
    """Whether the skill's file is as it was when the card was made."""
    path = find_skills.path_of(card)
    return any(dep.path == path and code.hash(path) in dep.hashes for dep in card.deps)


def _uncarded(code: Code, notes: store.Notes, item: Item) -> Skill:
    if (skill := find_skills.read(code, item.subject.get("path", ""))) is None:
        raise NotFound("its skill file is gone")
    if (card := notes.get(skill.id)) and is_current(code, card):
        raise NotFound(f"card {card.id} is up to date already")
    return skill


def _card(project: Project, skill: Skill, reply: Reply, old: Note | None) -> Note:
    if not reply.body.strip():
        raise refusal("body", "is empty")
    if len(reply.body) > MAX_BODY_CHARACTERS:
        raise refusal("body", f"is longer than {MAX_BODY_CHARACTERS} characters")
    check_pointers(project, reply.body, excused=skill.text)
    body = f"{_opening(skill.name)}: invoke it, or read {skill.path}.\n{reply.body.strip()}"
    deps = tuple(find_skills.named(project, skill)[: 1 + find_skills.MAX_NAMED])
    source = Source("doc", skill.path)
    if old is None:
        draft = Draft("skill", reply.title, body, reply.answers, deps, id=skill.id)
        return validate.prepare(project, draft, source)
    # What was held against the card was about the skill's earlier text.
    return validate.rewritten(
        project.checkout,
        project.code,
        replace(old, source=source, retired=None),
        why="its skill file changed",
        kind="skill",
        title=reply.title,
        body=body,
        answers=reply.answers,
        deps=deps,
        confidence=max(old.confidence, DEFAULT_CONFIDENCE),
    )


def _opening(name: str) -> str:
    # In backticks the name would be taken for a definition's, and become a dep.
    return f'Use the skill "{name}"'


KIND = Carding()
