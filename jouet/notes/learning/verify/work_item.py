"""Serve the queue's `verify` items: show a model one stale note, and act on its verdict."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.text import printable
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.notes import store
from jouet.notes.code import Code
from jouet.notes.draft import MAX_BODY_CHARACTERS, MAX_LINE_CHARACTERS
from jouet.notes.editing import is_half_edited
from jouet.notes.feedback import CORRECTION
from jouet.notes.freshness import Change, Verdict, judge
from jouet.notes.learning import items, untold_counts
from jouet.notes.learning.verify import evidence, verdicts
from jouet.notes.record import Note
from jouet.store.checkout import Checkout

NAME = "verify"
PROMPT = Path(__file__).with_name("prompt.md")
MAX_CORRECTION_CHARACTERS = 3000
DONE = {"still_valid": "verified", "update": "updated", "invalid": "retired"}


class Verifying(items.Kind):
    def prompt(self, caller: Caller, item: Item) -> str:
        checkout = items.checkout_of(caller, item)
        code = Code(checkout.caller)
        note = _plain(stale_note(checkout, code, store.collection(checkout).read(), item))
        items.shown(caller, item, evidence.fingerprint(code, note))
        prompt = prompts.fill(
            PROMPT,
            kind=note.kind,
            title=prompts.quoted("title", note.title, MAX_LINE_CHARACTERS),
            body=prompts.quoted("body", note.body, MAX_BODY_CHARACTERS),
            corrections=corrections(note),
            evidence=evidence.of(checkout, code, note),
        )
        code.save()
        return prompt

    def accept(self, caller: Caller, item: Item, reply_text: str) -> str:
        checkout = items.checkout_of(caller, item)
        reply = replies.read(reply_text, verdicts.Reply)
        note = settle(
            checkout, item, lambda code, note: verdicts.applied(checkout, code, _plain(note), reply)
        )
        untold_counts.add(checkout.caller, DONE[reply.verdict])
        return printable(f"{DONE[reply.verdict]} note {note.id}: {note.title}")


def obstacle(checkout: Checkout, code: Code, note: Note, verdict: Verdict) -> str | None:
    """Why a model shouldn't be asked about the note now."""
    if note.archived or note.proposed:
        return "it is archived" if note.archived else "it is only proposed"
    if verdict.status == "fresh" and verdicts.is_contradicted(note):
        return None
    if verdict.status != "stale":
        return f"it is {verdict.status}"
    unread = [str(change) for change in verdict.changed if must_wait(checkout, code, change)]
    return f"it waits until its code can be read: {', '.join(unread)}" if unread else None


def must_wait(checkout: Checkout, code: Code, change: Change) -> bool:
    """Not for committed code that doesn't parse: the grammar may never learn it."""
    return change.how == "unreadable" or is_half_edited(checkout, code, change)


def stale_note(checkout: Checkout, code: Code, notes: store.Notes, item: Item) -> Note:
    """The item's note. `NotFound` drops the item, and a `Precondition` leaves it waiting."""
    if (note := notes.get(item.subject.get("note", ""))) is None:
        raise NotFound("its note has been removed")
    verdict = judge(code, note)
    if why := obstacle(checkout, code, note, verdict):
        waits = verdict.status == "stale" and not (note.archived or note.proposed)
        raise (Precondition if waits else NotFound)(f"note {note.id}: {why}")
    return note


def settle(checkout: Checkout, item: Item, decide: Callable[[Code, Note], Note]) -> Note:
    """Store what `decide` makes of the item's note, if it and its code are as the prompt showed."""
    code, id = Code(checkout.caller), item.subject.get("note", "")

    def change(notes: store.Notes) -> store.Changes:
        if id in notes:
            items.check_unchanged(checkout.caller, item, evidence.fingerprint(code, notes[id]))
        return {id: decide(code, stale_note(checkout, code, notes, item))}

    note = store.change(checkout, change, f"Verify note {id}")[id]
    code.save()
    return note


def corrections(note: Note) -> str:
    """A paragraph with what readers have said against the note's present words, if anything."""
    said: list[str] = []
    for past in note.history:
        if past.body:
            said.clear()
        elif past.why.startswith(CORRECTION):
            said.append(f"- {past.why.removeprefix(CORRECTION)}")
    if not said:
        return ""
    quoted = prompts.quoted("corrections", "\n".join(said), MAX_CORRECTION_CHARACTERS)
    return f"\nAgents that read it left corrections. They may be wrong too:\n{quoted}\n"


def _plain(note: Note) -> Note:
    if note.kind in ("behavior", "skill"):
        raise NotFound(f"note {note.id} has become a {note.kind}, which is checked another way")
    return note


KIND = Verifying()
