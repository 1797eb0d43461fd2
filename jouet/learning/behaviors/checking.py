"""The `behavior` kind of work: a model says whether changed code still upholds a behavior."""

from __future__ import annotations

from hashlib import sha256
from pathlib import Path

from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.errors import NotFound
from jouet.learning import items, prompts, tally
from jouet.learning.behaviors import nearby, verdicts
from jouet.learning.behaviors.verdicts import Case, Outcome
from jouet.learning.verify.kind import must_wait
from jouet.notes import freshness, store
from jouet.notes.code import Code
from jouet.notes.draft import MAX_BODY_CHARACTERS
from jouet.notes.record import Note
from jouet.text import shorten
from jouet.work import replies
from jouet.work.queue import Item

HERE = Path(__file__).parent
BEHAVIOR_CHARACTERS = 2 * MAX_BODY_CHARACTERS
TITLE_IN_TALLY = 80


def is_due(checkout: Checkout, code: Code, note: Note) -> bool:
    """It asks git nothing about a note that is fresh."""
    unsettled = freshness.judge(code, note).status in ("stale", "violated")
    return unsettled and _is_due(Case.of(checkout, code, note))


class Checking(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        from jouet.learning.verify import evidence

        checkout = items.checkout_of(caller, item)
        case = _case(checkout, item, store.collection(checkout).read())
        code, note = case.project.code, case.note
        items.shown(caller, item, _fingerprint(case))
        rests_on = ", ".join(dep.pointer for dep in note.deps)
        text = f"{note.title}\n\n{note.body}\n\nRests on: {rests_on}"
        if_broken = HERE / ("merged.md" if case.revisable else "unmerged.md")
        prompt = prompts.fill(
            HERE / "checking.md",
            behavior=prompts.quoted("behavior", text, BEHAVIOR_CHARACTERS),
            evidence=evidence.of(checkout, code, note),
            nearby=nearby.shown(checkout, code, note),
            if_broken=prompts.fill(if_broken).strip(),
        )
        code.save()
        return prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        id: str = item.subject["note"]
        outcome: Outcome = "upheld"
        title = ""

        def change(notes: store.Notes) -> store.Changes:
            nonlocal outcome, title
            case = _case(checkout, item, notes)
            items.check_unchanged(caller, item, _fingerprint(case))
            note, outcome = verdicts.settled(case, replies.read(reply_text, verdicts.Reply))
            title = shorten(case.note.title, TITLE_IN_TALLY)
            return {id: note}

        note = store.change(checkout, change, f"Check behavior {id}")[id]
        named = f"{outcome} ({'fixed ' * note.fixed}behavior: {title})"
        tally.add(checkout.caller, named if outcome in ("violated", "revised") else "verified")
        return f"{id} {named}"


KIND = Checking()


def _case(checkout: Checkout, item: Item, notes: store.Notes) -> Case:
    id = item.subject["note"]
    if id not in notes:
        raise NotFound(f"note {id} is gone")
    case = Case.of(checkout, Code(checkout.caller), notes[id])
    if not _is_due(case):
        raise NotFound(f"discarded, as {id} no longer needs checking")
    return case


def _is_due(case: Case) -> bool:
    note, verdict = case.note, case.verdict
    if note.kind != "behavior" or note.proposed or note.archived:
        return False
    checkout, code = case.project.checkout, case.project.code
    if any(must_wait(checkout, code, change) for change in verdict.changed):
        return False  # Someone is in the middle of an edit.
    return verdict.status == "stale" or (verdict.status == "violated" and case.revisable)


def _fingerprint(case: Case) -> str:
    note = case.note
    code = freshness.fingerprint(case.project.code, note)
    return sha256(
        ascii((note.title, note.body, note.deps, code, case.revisable)).encode()
    ).hexdigest()
