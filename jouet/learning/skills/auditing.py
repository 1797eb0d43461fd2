"""The `audit` kind of work: whether a skill still holds after a change to code that it names."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from msgspec.structs import replace

from jouet.caller import Caller
from jouet.errors import NotFound
from jouet.learning import items, prompts, tally
from jouet.learning.skills import cards, files, marking
from jouet.learning.verify import churn, evidence
from jouet.learning.verify.kind import corrections, settle, stale_note
from jouet.learning.verify.verdicts import Claim, checked_line
from jouet.notes import confidence, store
from jouet.notes.code import Code
from jouet.notes.draft import refusal
from jouet.notes.record import Note
from jouet.records import Record
from jouet.text import printable
from jouet.work import replies
from jouet.work.queue import Item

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
        path = files.path_of(card)
        on_code = replace(card, deps=tuple(dep for dep in card.deps if dep.path != path))
        prompt = prompts.fill(
            PROMPT,
            skill=prompts.quoted("skill", code.text(path) or "", files.MAX_CHARACTERS),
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
                return marking.broken(card, code, checkout.now(), issues)
            held = churn.passed(marking.holding(checkout, code, card), HOLDS)
            return replace(held, confidence=confidence.raised(card.confidence))

        card = settle(checkout, item, decide)
        tally.add(checkout.caller, f"broken ({card.title})" if issues else "verified")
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
