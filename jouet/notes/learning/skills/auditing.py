"""Have a model check whether a skill still holds after a change, and mark its note."""

from __future__ import annotations

from datetime import datetime
from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.records import Record
from jouet.base.text import printable, some
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.notes import editing, feedback, freshness, index, store, validate
from jouet.notes.code import Code
from jouet.notes.draft import refusal
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.skills import cards, find_skills
from jouet.notes.learning.verify import evidence, verdicts
from jouet.notes.learning.verify.verdicts import Claim, checked_line, gone
from jouet.notes.learning.verify.work_item import corrections, settle, stale_note
from jouet.notes.project_files import Project
from jouet.notes.record import Note, Objection
from jouet.store.checkout import Checkout


def broken(note: Note, code: Code, at: datetime, why: str) -> Note:
    """`note`, not served until its file changes and is scanned, or a person reviews it."""
    objection = Objection(at, why, freshness.fingerprint(code, note))
    return replace(note, objections=(objection,), updated_at=at)


def holding(checkout: Checkout, code: Code, card: Note) -> Note:
    """`card` as true of today's code. Nothing is stored."""
    skill = find_skills.read(code, find_skills.path_of(card))
    if skill is None or not (missing := gone(code, card)):
        return editing.confirmed(checkout, code, card)
    why = f"the skill holds without {some(missing)}"
    why += "".join(f", after being broken: {last.why}" for last in card.objections[-1:])
    deps = find_skills.named(Project(checkout, code), skill)[: 1 + find_skills.MAX_NAMED]
    return validate.rewritten(checkout, code, card, why=why, deps=deps)


def review(checkout: Checkout, id_or_name: str) -> Note:
    """A person says that the skill holds, whatever was held against it."""
    code = Code(checkout.caller)
    id = index.using(checkout.caller, lambda mirror: _the_card(mirror, id_or_name)).id

    def reviewed(card: Note) -> Note:
        if not cards.is_current(code, card):
            problem = f"{find_skills.path_of(card)} has changed or gone since card {id} was written"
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


PROMPT = Path(__file__).with_name("audit.md")
MAX_ISSUES = 5
HOLDS = "the skill holds"


class Reply(Record, frozen=True, forbid_unknown_fields=True):
    verdict: Literal["holds", "broken"]
    claims: tuple[Claim, ...] = ()
    issues: tuple[str, ...] = ()


class Auditing(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        card = stale_note(checkout, code, store.collection(checkout).read(), item)
        if why := outdated(code, card):
            raise NotFound(f"note {card.id}: {why}")
        items.shown(caller, item, evidence.fingerprint(code, card))
        path = find_skills.path_of(card)
        on_code = replace(card, deps=tuple(dep for dep in card.deps if dep.path != path))
        prompt = prompts.fill(
            PROMPT,
            skill=prompts.quoted("skill", code.text(path) or "", find_skills.MAX_CHARACTERS),
            corrections=corrections(card),
            evidence=evidence.of(checkout, code, on_code),
            most=MAX_ISSUES,
        )
        code.save()
        return prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        issues = _issues(replies.read(reply_text, Reply))

        def decide(code: Code, card: Note) -> Note:
            if issues:
                return broken(card, code, checkout.now(), issues)
            held = verdicts.passed(holding(checkout, code, card), HOLDS)
            return replace(held, confidence=feedback.raised(card.confidence))

        card = settle(checkout, item, decide)
        untold_counts.add(checkout.caller, f"broken ({card.title})" if issues else "verified")
        return printable(
            f"card {card.id} is broken: {issues}" if issues else f"card {card.id} holds"
        )


def outdated(code: Code, card: Note) -> str | None:
    """Why the card needs a scan instead of an audit, if it does."""
    if cards.is_current(code, card):
        return None
    return "its skill file has changed or gone, so it needs `jouet notes skills scan`"


def _issues(reply: Reply) -> str:
    """In one line, which is empty if the skill holds."""
    if reply.verdict == "holds":
        if reply.issues or any(claim.holds is False for claim in reply.claims):
            raise refusal("verdict", "is holds, though there is an issue or a false claim")
        return ""
    if not 0 < len(reply.issues) <= MAX_ISSUES:
        raise refusal("issues", f"a broken skill needs from 1 to {MAX_ISSUES} of them")
    return " ".join(checked_line(f"issues[{at}]", said) for at, said in enumerate(reply.issues))


KIND = Auditing()
