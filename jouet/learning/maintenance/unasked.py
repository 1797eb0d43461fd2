"""The steps that write new notes. They spend tokens, so `learn.unasked` must name each."""

from __future__ import annotations

from jouet.errors import Precondition
from jouet.learning.maintenance.rounds import DAY, Done, Round
from jouet.settings import LEARN_UNASKED
from jouet.text import code

KINDS = ("mine", "draft", "card")
NEW_SECONDS = 14 * DAY  # Without it, each round would dig further back.


def is_on(round: Round, kind: str) -> bool:
    return kind in round.checkout.caller.settings[LEARN_UNASKED]


def new_changes(round: Round) -> Done:
    _check_setting(round)  # In one step only, so that a wrong name is reported once.
    if not (is_on(round, "mine") and (room := round.room("mine"))):
        return Done()
    from jouet.learning import mining

    checkout = round.checkout
    since = f"--max-age={checkout.caller.clock() - NEW_SECONDS:.0f}"
    new = checkout.repository.git("rev-list", since, "--branches", "--remotes").decode().split()
    planned = mining.plan(checkout, room, among=set(new) - round.memory.asked.keys()).changes
    round.remember([commit for each in planned for commit in each.change.commits])
    return Done(items=tuple(mining.queue(checkout, planned, dry_run=round.dry_run)))


def changed_documents(round: Round) -> Done:
    if not (is_on(round, "draft") and (room := round.room("draft"))):
        return Done()
    from jouet.learning.behaviors import drafting

    waiting = {item.subject["document"] for item in round.waiting("draft")}
    due = [
        item
        for item in drafting.queue(round.checkout, dry_run=True).items
        if item.subject["document"] not in waiting
        and item.subject["version"] not in round.memory.asked
    ]
    queued = (
        round.ask(item.kind, [item.subject["version"]], item.subject, item.estimated_tokens)
        for item in due[:room]
    )
    return Done(items=tuple(queued))


def _check_setting(round: Round) -> None:
    for name in round.checkout.caller.settings[LEARN_UNASKED]:
        if name not in KINDS:
            raise Precondition(f"learn.unasked may name {', '.join(KINDS)}, but not {code(name)}")
