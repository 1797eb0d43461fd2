"""The steps of maintenance, and running them."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack

from jouet.checkout import Checkout
from jouet.errors import Failed, describe
from jouet.learning.maintenance import duplicates, phrasing, unasked, unwanted
from jouet.learning.maintenance.rounds import Done, Named, Round, place
from jouet.locks import Busy, locked
from jouet.notes.code import Code
from jouet.records import Record
from jouet.redact import redact
from jouet.settings import LEARN_VERIFY_PER_RUN
from jouet.work.queue import Item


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


def stale_notes(round: Round) -> Done:
    from jouet.learning import verify

    limit = round.checkout.caller.settings[LEARN_VERIFY_PER_RUN]
    plan = verify.queue(round.checkout, limit=limit, wanted_only=True, dry_run=round.dry_run)
    churning = tuple(map(Named.of, plan.churning))
    round.say_once("churning", {n.id: f"left stale, as its code churns ({n})" for n in churning})
    return Done(items=tuple(plan.items), churning=churning)


def changed_skills(round: Round) -> Done:
    """The scan only looks: a real one would archive other branches' cards."""
    from jouet.learning import skills
    from jouet.learning.skills.files import path_of

    paths = {path_of(note) for note in round.notes() if note.kind == "skill" and note.in_use}
    waiting = {item.subject["path"] for item in round.waiting("card")}
    new_too = unasked.is_on(round, "card")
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
    "renew": unwanted.renew,
    "archive": unwanted.archive,
    "verify": stale_notes,
    "skills": changed_skills,
    "dedupe": duplicates.queue,
    "phrase": phrasing.queue,
    "mine": unasked.new_changes,
    "draft": unasked.changed_documents,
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
