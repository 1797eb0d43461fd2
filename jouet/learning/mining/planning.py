"""What a run would mine and cost, and queueing it."""

from __future__ import annotations

from collections.abc import Sequence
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
) -> Plan:
    """Changes that already wait count towards `limit`, so asking again piles nothing up."""
    search = Search(checkout, folders, only_fixes=only_fixes, only_git=only_git)
    code = Code(checkout.caller)
    planned = []
    for change in search.take(limit):
        prompt = asking.text(change, evidence.of(checkout.repository, code, change))
        tokens = tokens_in(prompt) + RELATED_AND_REPLY_TOKENS
        planned.append(Planned(change, sifting.is_fix(change), tokens))
    code.save()
    return Plan(planned, search.notices)


def queue(checkout: Checkout, planned: Sequence[Planned]) -> list[Item]:
    caller, queued = checkout.caller, []
    changes.forget_expired(caller)
    for change, _, tokens in planned:
        key = f"{checkout.repository.common_dir} {change.commits[0]}"
        changes.keep(caller, item_id(changes.NAME, key), change)
        queued.append(
            items.queue(checkout, changes.NAME, key, {"commit": change.commits[0]}, tokens)
        )
    return queued
