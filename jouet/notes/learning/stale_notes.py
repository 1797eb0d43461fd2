"""Queue the stale notes that are worth a model's time, each for the check that suits its kind."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from jouet.llm.queue import Item
from jouet.llm.runner import tokens_in
from jouet.notes import index, usage
from jouet.notes.code import Code
from jouet.notes.freshness import Verdict, judge
from jouet.notes.learning import items
from jouet.notes.learning.behaviors import checking
from jouet.notes.learning.skills import auditing
from jouet.notes.learning.verify import evidence, verdicts
from jouet.notes.learning.verify.work_item import NAME, obstacle
from jouet.notes.record import Note
from jouet.store.checkout import Checkout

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
    tokens = OVERHEAD_TOKENS + tokens_in(characters)
    # A note is stale in a worktree, and may be stale in another way in the next.
    key = f"{checkout.root}\0{note.id}"
    return items.queue(checkout, kind, key, {"note": note.id}, tokens, dry_run=dry_run)


def _why_not(checkout: Checkout, code: Code, note: Note, verdict: Verdict) -> str | None:
    why = obstacle(checkout, code, note, verdict)
    if verdict.status == "violated":
        # Once the code that broke a behavior is merged, the question is a new one.
        return None if checking.is_due(checkout, code, note) else why
    if note.kind == "skill" and not why:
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
