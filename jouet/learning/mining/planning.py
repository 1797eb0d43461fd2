"""What a run would mine and cost, and queueing it."""

from __future__ import annotations

from collections.abc import Sequence, Set
from typing import NamedTuple

from jouet.checkout import Checkout
from jouet.learning import items
from jouet.learning.mining import asking, evidence, sifting
from jouet.learning.mining import change as changes
from jouet.learning.mining.change import Change
from jouet.learning.mining.finding import Search
from jouet.notes.code import Code
from jouet.work.queue import Item, item_id
from jouet.work.runner import tokens_in

RELATED_AND_REPLY_TOKENS = 1500


class Planned(NamedTuple):
    change: Change
    fix: bool
    estimated_tokens: int


class Plan(NamedTuple):
    changes: list[Planned]
    notices: list[str]
    """What was not read, and why."""


def plan(
    checkout: Checkout,
    limit: int,
    folders: Sequence[str] = (),
    *,
    only_fixes: bool = False,
    only_git: bool = False,
    among: Set[str] | None = None,
) -> Plan:
    """Changes that already wait count towards `limit`, so asking again piles nothing up."""
    search = Search(checkout, folders, only_fixes=only_fixes, only_git=only_git, among=among)
    code = Code(checkout.caller)
    planned = []
    for change in search.take(limit):
        prompt = asking.text(change, evidence.of(checkout.repository, code, change))
        tokens = tokens_in(prompt) + RELATED_AND_REPLY_TOKENS
        planned.append(Planned(change, sifting.is_fix(change), tokens))
    code.save()
    return Plan(planned, search.notices)


def queue(checkout: Checkout, planned: Sequence[Planned], *, dry_run: bool = False) -> list[Item]:
    caller, queued = checkout.caller, []
    if not dry_run:
        changes.forget_expired(caller)
    for change, _, tokens in planned:
        key = f"{checkout.repository.common_dir} {change.commits[0]}"
        if not dry_run:
            changes.keep(caller, item_id(changes.NAME, key), change)
        subject = {"commit": change.commits[0]}
        queued.append(items.queue(checkout, changes.NAME, key, subject, tokens, dry_run=dry_run))
    return queued
