"""Queue the stale notes that are worth a model's time, and act on each verdict."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition
from jouet.base.text import printable
from jouet.llm import prompts, replies
from jouet.llm.queue import Item
from jouet.llm.runner import BYTES_PER_TOKEN
from jouet.notes import index, store, usage
from jouet.notes.code import Code
from jouet.notes.draft import MAX_BODY_CHARACTERS, MAX_LINE_CHARACTERS
from jouet.notes.editing import is_half_edited
from jouet.notes.feedback import CORRECTION
from jouet.notes.freshness import Change, Verdict, judge
from jouet.notes.learning import items, progress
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
        progress.add(checkout.caller, DONE[reply.verdict])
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


WANTED_WITHIN = timedelta(days=14)
OVERHEAD_TOKENS = 1500
"""The instructions and the reply."""
KINDS_OF_WORK = {"behavior": "behavior", "skill": "audit"}


@dataclass(frozen=True, slots=True)
class Plan:
    items: list[Item] = field(default_factory=list)
    churning: list[Note] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    """The note of each item."""
    skipped: list[tuple[Note, str]] = field(default_factory=list)
    """Those that were named or are stale, and can't be verified now, each with the reason."""
    over_limit: list[Note] = field(default_factory=list)


def queue(
    checkout: Checkout,
    ids: Sequence[str] = (),
    *,
    limit: int | None = None,
    wanted_only: bool = False,
    dry_run: bool = False,
) -> Plan:
    """Queue the stale or contradicted among `ids`, or else among all, the most urgent first."""
    code, plan = Code(checkout.caller), Plan()
    for note in _named(checkout, ids) if ids else _by_demand(checkout, wanted_only):
        verdict = judge(code, note)
        if why := _why_not(checkout, code, note, verdict):
            if ids or verdict.status == "stale":
                plan.skipped.append((note, why))
        elif not (ids or verdicts.is_contradicted(note)) and verdicts.churns(note, checkout.now()):
            plan.churning.append(note)
        elif limit is not None and len(plan.items) >= limit:
            plan.over_limit.append(note)
        else:
            plan.items.append(_item(checkout, code, note, dry_run))
            plan.notes.append(note)
    code.save()
    return plan


def _item(checkout: Checkout, code: Code, note: Note, dry_run: bool) -> Item:
    kind = KINDS_OF_WORK.get(note.kind, NAME)
    characters = len(note.body) + evidence.estimated_characters(code, note)
    tokens = OVERHEAD_TOKENS + characters // BYTES_PER_TOKEN
    # A note is stale in a worktree, and may be stale in another way in the next.
    key = f"{checkout.root}\0{note.id}"
    return items.queue(checkout, kind, key, {"note": note.id}, tokens, dry_run=dry_run)


def _why_not(checkout: Checkout, code: Code, note: Note, verdict: Verdict) -> str | None:
    why = obstacle(checkout, code, note, verdict)
    if verdict.status == "violated":
        from jouet.notes.learning.behaviors import checking

        # Once the code that broke a behavior is merged, the question is a new one.
        return None if checking.is_due(checkout, code, note) else why
    if note.kind == "skill" and not why:
        from jouet.notes.learning.skills import auditing

        return auditing.outdated(code, note)
    return why


def _named(checkout: Checkout, ids: Sequence[str]) -> list[Note]:
    notes = index.using(checkout.caller, lambda mirror: [mirror.get(id) for id in ids])
    return list({note.id: note for note in notes}.values())


def _by_demand(checkout: Checkout, wanted_only: bool) -> list[Note]:
    since = checkout.now() - WANTED_WITHIN
    demand = {
        id: asked.served + asked.wanted
        for id, asked in usage.demand(checkout.caller).items()
        if asked.last_at >= since
    }
    notes = index.every_note(checkout.caller)
    live = (note for note in notes if not (note.archived or note.proposed))
    chosen = (n for n in live if n.id in demand or verdicts.is_contradicted(n) or not wanted_only)
    return sorted(chosen, key=lambda n: (not verdicts.is_contradicted(n), -demand.get(n.id, 0)))
