"""List the steps of maintenance, and run them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from jouet.base.errors import Failed, Precondition, describe
from jouet.base.locks import Busy, locked
from jouet.base.records import Record
from jouet.base.redact import redact
from jouet.base.settings import LEARN_UNASKED, LEARN_VERIFY_PER_RUN
from jouet.base.text import code
from jouet.llm.queue import Item
from jouet.notes.code import Code
from jouet.notes.learning.maintenance import archive_unused, duplicates, search_phrases
from jouet.notes.learning.maintenance.run_state import DAY, Done, Named, Round, place
from jouet.store.checkout import Checkout

# The steps that write new notes. They spend tokens, so `learn.unasked` must name each.

KINDS = ("mine", "draft", "card")
NEW_SECONDS = 14 * DAY  # Without it, each round would dig further back.


def is_on(round: Round, kind: str) -> bool:
    return kind in round.checkout.caller.settings[LEARN_UNASKED]


def new_changes(round: Round) -> Done:
    _check_setting(round)  # In one step only, so that a wrong name is reported once.
    if not (is_on(round, "mine") and (room := round.room("mine"))):
        return Done()
    from jouet.notes.learning import mining

    checkout = round.checkout
    since = f"--max-age={checkout.caller.clock() - NEW_SECONDS:.0f}"
    new = checkout.repository.git("rev-list", since, "--branches", "--remotes").decode().split()
    planned = mining.plan(checkout, room, among=set(new) - round.memory.asked.keys()).changes
    round.remember([commit for each in planned for commit in each.change.commits])
    return Done(items=tuple(mining.queue(checkout, planned, dry_run=round.dry_run)))


def changed_documents(round: Round) -> Done:
    if not (is_on(round, "draft") and (room := round.room("draft"))):
        return Done()
    from jouet.notes.learning.behaviors import drafting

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


class Report(Record, frozen=True):
    steps: dict[str, Done]
    busy: bool = False
    """Another run was under way, so this one did nothing."""

    @property
    def items(self) -> list[Item]:
        return [item for done in self.steps.values() for item in done.items]

    @property
    def faults(self) -> list[str]:
        return [f"{name}: {done.fault}" for name, done in self.steps.items() if done.fault]


def verify_stale(round: Round) -> Done:
    from jouet.notes.learning import stale_notes

    limit = round.checkout.caller.settings[LEARN_VERIFY_PER_RUN]
    plan = stale_notes.queue(round.checkout, limit=limit, wanted_only=True, dry_run=round.dry_run)
    churning = tuple(map(Named.of, plan.churning))
    round.say_once("churning", {n.id: f"left stale, as it changes often ({n})" for n in churning})
    return Done(items=tuple(plan.items), churning=churning)


def changed_skills(round: Round) -> Done:
    """The scan only looks: a real one would archive other branches' cards."""
    from jouet.notes.learning import skills
    from jouet.notes.learning.skills.find_skills import path_of

    paths = {path_of(note) for note in round.notes() if note.kind == "skill" and note.in_use}
    waiting = {item.subject["path"] for item in round.waiting("card")}
    new_too = is_on(round, "card")
    code, room = Code(round.checkout.caller), round.room("card")
    queued: list[Item] = []
    for item in skills.scan(round.checkout, dry_run=True) if (paths or new_too) and room else ():
        path = item.subject["path"]
        version = f"{path} {code.hash(path)}"
        wanted = (new_too or path in paths) and path not in waiting
        if wanted and version not in round.memory.asked and len(queued) < room:
            queued.append(round.ask(item.kind, [version], item.subject, item.estimated_tokens))
    return Done(items=tuple(queued))


# Archiving comes first, so that no tokens go to a note that is about to be put away.
STEPS: dict[str, Callable[[Round], Done]] = {
    "renew": archive_unused.renew,
    "archive": archive_unused.archive,
    "verify": verify_stale,
    "skills": changed_skills,
    "dedupe": duplicates.queue,
    "phrase": search_phrases.queue,
    "mine": new_changes,
    "draft": changed_documents,
}


def run(checkout: Checkout, *, dry_run: bool = False) -> Report:
    """Take each step once. What needs a model is queued, and not waited for."""
    with ExitStack() as held:
        if not dry_run:
            try:
                held.enter_context(locked(place(checkout).with_suffix(".lock"), patience=0))
            except Busy:
                return Report({}, busy=True)
        round = Round.begin(checkout, dry_run)
        report = Report({name: _attempt(step, round) for name, step in STEPS.items()})
        if not dry_run:
            round.end()
        return report


def _attempt(step: Callable[[Round], Done], round: Round) -> Done:
    try:
        return step(round)
    except Exception as error:  # The other steps don't depend on this one.
        return Done(fault=redact(error.message if isinstance(error, Failed) else describe(error)))
