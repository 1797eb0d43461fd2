"""Find and retire the rules and tasks that are not useful, for `jouet unwind`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

from jouet import ledger
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.ledger import Entry
from jouet.rules import catalog, change_log, retiring
from jouet.rules.catalog import Listed, Summary
from jouet.shell import replayable
from jouet.store.checkout import Checkout
from jouet.wind import before_and_after, rule_statistics, scan_ledger, tasks
from jouet.wind.notebook import Notebook
from jouet.wind.patterns.rule_drafts import fire_on
from jouet.wind.rule_statistics import TrackRecord

MIN_FIRINGS_OVERRIDDEN = 5
OVERRIDDEN_SHARE = 0.5
MIN_FIRINGS_NOISY = 20
NOISY_SHARE = 0.1

Idle = Mapping[tuple[str, str], str]
"""For the kind and name of each thing that had no effect, the figures."""


@dataclass(frozen=True, slots=True)
class Proposal:
    kind: Literal["rule", "task"]
    name: str
    path: str
    reason: str
    left_alone: str | None = None
    """Why `--apply` doesn't touch it."""
    record: TrackRecord | None = None
    applied: bool = False
    moved_to: str | None = None
    error: str | None = None


class Step(NamedTuple):
    proposal: Proposal
    take: Callable[[], str | None]


def unwind(caller: Caller, *, apply: bool = False) -> list[Proposal]:
    calls = list(rule_statistics.window(caller))
    effects = before_and_after.measure(caller, calls)
    idle: Idle = {(e.kind, e.name): _no_drop(e) for e in effects if e.verdict == "no drop"}
    steps = [*_rules(caller, calls, idle), *_tasks(caller, idle)]
    if not apply:
        return [step.proposal for step in steps]
    # A file's last rule goes first, which leaves the others on the lines where they were found.
    return [_apply(step) for step in reversed(steps)][::-1]


def _apply(step: Step) -> Proposal:
    if step.proposal.left_alone:
        return step.proposal
    try:
        return replace(step.proposal, moved_to=step.take(), applied=True)
    except Failed as error:
        return replace(step.proposal, error="; ".join(filter(None, [error.message, error.hint])))
    except OSError as error:
        return replace(step.proposal, error=str(error))


def _rules(caller: Caller, calls: Sequence[Entry], idle: Idle) -> Iterator[Step]:
    listed = catalog.everything(caller)
    # Retiring a file whose last good version is in force would switch that guard off.
    to_mend = {rule.path for rule, _ in listed if rule.last_good}
    rules = [rule for rule, _ in listed if rule.source != "built-in" and rule.path not in to_mend]
    disproved = _disproved(caller, listed)
    records = _records(caller, calls, [rule for rule in rules if rule.status == "active"])
    for rule in sorted(rules, key=lambda rule: (rule.path, rule.line)):
        record = records.get(rule.name or "") if rule.status == "active" else None
        reason = record and (_overridden(record) or _noisy(record))
        if rule.status == "broken":
            reason = f"doesn't load: {rule.note}"
        elif rule in disproved:
            reason = disproved[rule]
        elif not reason and rule.mode == "warn":
            # A rule that denies stops each attempt, however many there are.
            reason = idle.get(("rule", rule.name or ""))
        if reason:
            theirs = None if rule.source == "user" else "a repository's rules change through a PR"
            name = rule.name or rule.path.rpartition("/")[2]
            proposal = Proposal("rule", name, rule.path, reason, theirs, record)
            yield Step(proposal, partial(retiring.retire, caller, rule, why=f"It {reason}."))


def _disproved(caller: Caller, listed: Sequence[Listed]) -> dict[Summary, str]:
    """Your rules against a command that never worked, which has worked since."""
    notes = {note.adopted_as: note for note in Notebook(caller).all() if note.draft and note.shapes}
    adopted = [
        (summary, note)
        for summary, rule in listed
        if rule and summary.source == "user" and (note := notes.get(rule.name))
        # The rule may have been rewritten, or its name given to another.
        if fire_on(replayable(note.shapes[0]), [rule], caller)
    ]
    if not adopted:
        return {}
    failures = scan_ledger.peek(caller).failures
    return {
        summary: f"was adopted because `{note.shapes[0]}` never worked, and that works now"
        for summary, note in adopted
        if failures.disproves(note)
    }


def _records(
    caller: Caller, calls: Sequence[Entry], rules: Sequence[Summary]
) -> dict[str, TrackRecord]:
    yours = [rule.name for rule in rules if rule.name and rule.source == "user"]
    theirs = [rule.name for rule in rules if rule.name and rule.source == "repository"]
    lives = change_log.lives(caller) if yours else {}
    since = {name: lives[name].changed if name in lives else 0.0 for name in yours}
    repository = caller.worktree and ledger.repository_of(caller.worktree)
    here = (call for call in calls if call.repository == repository)
    return rule_statistics.tally(calls, since) | rule_statistics.tally(
        here, dict.fromkeys(theirs, 0.0)
    )


def _overridden(record: TrackRecord) -> str | None:
    often = record.overrides >= OVERRIDDEN_SHARE * record.firings
    return str(record) if often and record.firings >= MIN_FIRINGS_OVERRIDDEN else None


def _noisy(record: TrackRecord) -> str | None:
    fired, calls = record.shell_firings, record.shell_calls
    if fired >= MIN_FIRINGS_NOISY and fired / calls >= NOISY_SHARE:
        return f"fired on {fired} of {calls} shell calls ({fired / calls:.0%})"
    return None


def _no_drop(measured: before_and_after.Effect) -> str:
    return f"made no difference: {measured.before} per 100 calls before, {measured.after} after"


def _tasks(caller: Caller, idle: Idle) -> Iterator[Step]:
    if caller.worktree is None:
        return
    checkout = Checkout.of(caller)
    unused = {each.task.name: each.reason for each in tasks.unused(checkout)}
    for task in tasks.applied(checkout):
        if reason := unused.get(task.name) or idle.get(("task", task.name)):
            kept = None if task.name in unused else "it is new, edited or still being run"
            proposal = Proposal("task", task.name, str(task.file), reason, kept)
            yield Step(proposal, partial(tasks.remove, checkout, task))
