"""Compare how often a pattern occurred before and after its rule or task was adopted."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from math import exp, lgamma, log
from typing import Literal

from jouet import ledger, shell
from jouet.base.caller import Caller
from jouet.ledger import Entry
from jouet.rules import catalog, change_log
from jouet.rules.examples import NOWHERE
from jouet.rules.judge import judge
from jouet.rules.replay import Form
from jouet.rules.rule import Rule
from jouet.store.checkout import Checkout
from jouet.wind import rule_statistics, tasks

MIN_CALLS = 100
MIN_SESSIONS = 2
MIN_TO_SAY_NO_DROP = 10
CHANCE = 0.05
WORTHWHILE = 0.5  # A change is worth having if it leaves at most this much of the old rate.

Verdict = Literal["fell", "no drop", "too early to say", "can't tell"]


@dataclass(frozen=True, slots=True)
class Rate:
    occurrences: int
    calls: int
    sessions: int
    per_100_calls: float | None

    @classmethod
    def of(cls, occurrences: int, calls: int, sessions: int) -> Rate:
        per_100 = round(100 * occurrences / calls, 2) if calls else None
        return cls(occurrences, calls, sessions, per_100)

    def __str__(self) -> str:
        counts = f"({self.occurrences} of {self.calls})"
        return f"{self.per_100_calls:g} {counts}" if self.calls else "no calls"


def compare(before: Rate, after: Rate) -> Verdict:
    """An exact binomial test of how the occurrences divide between the two periods."""
    if after.calls < MIN_CALLS or after.sessions < MIN_SESSIONS:
        return "too early to say"
    if not before.occurrences:
        return "can't tell"
    total = before.occurrences + after.occurrences
    if _at_most(after.occurrences, total, after.calls / (before.calls + after.calls)) < CHANCE:
        return "fell"
    # Failing to show a fall is not enough: the counts must rule out a worthwhile one.
    share_before = before.calls / (before.calls + WORTHWHILE * after.calls)
    ruled_out = _at_most(before.occurrences, total, share_before) < CHANCE
    return (
        "no drop" if ruled_out and after.occurrences >= MIN_TO_SAY_NO_DROP else "too early to say"
    )


def _at_most(hits: int, tries: int, chance: float) -> float:
    def exactly(k: int) -> float:
        ways = lgamma(tries + 1) - lgamma(k + 1) - lgamma(tries - k + 1)
        return exp(ways + k * log(chance) + (tries - k) * log(1 - chance))

    return sum(map(exactly, range(hits + 1)))


MIN_AGREEMENT = 0.8

Pattern = Callable[[Entry], bool]


@dataclass(frozen=True, slots=True)
class Effect:
    kind: Literal["rule", "task"]
    name: str
    adopted: datetime
    before: Rate
    after: Rate
    verdict: Verdict


def measure(caller: Caller, calls: Sequence[Entry] | None = None) -> list[Effect]:
    """For the user's rules in force, and for the tasks of the repository around the caller."""
    window = rule_statistics.window(caller) if calls is None else calls
    calls = [call for call in window if call.tool == "shell" and not call.unparsed]
    return [*_of_rules(caller, calls), *_of_tasks(caller, calls)]


def _of_rules(caller: Caller, calls: Sequence[Entry]) -> Iterator[Effect]:
    listed = catalog.everything(caller)
    rules = [rule for s, rule in listed if rule and (s.source, s.status) == ("user", "active")]
    lives = change_log.lives(caller) if rules else {}
    for rule in (rule for rule in rules if rule.name in lives):
        life, occurs = lives[rule.name], _pattern(caller, rule)
        before, after = _split(calls, life.adopted, occurs)
        watched = [call for call in calls if call.at >= life.changed and not call.imported]
        verdict = compare(before, after) if _agrees(rule, occurs, watched) else "can't tell"
        adopted = datetime.fromtimestamp(life.adopted, UTC)
        yield Effect("rule", rule.name, adopted, before, after, verdict)


def _of_tasks(caller: Caller, calls: Sequence[Entry]) -> Iterator[Effect]:
    if caller.worktree is None:
        return
    repository = ledger.repository_of(caller.worktree)
    calls = [call for call in calls if call.repository == repository]
    for task in tasks.applied(Checkout.of(caller)):
        before, after = _split(calls, task.applied_at.timestamp(), _typed_out(task.shapes))
        verdict = compare(before, after)
        yield Effect("task", task.name, task.applied_at, before, after, verdict)


def _split(calls: Sequence[Entry], moment: float, occurs: Pattern) -> tuple[Rate, Rate]:
    def rate(period: list[Entry]) -> Rate:
        return Rate.of(sum(map(occurs, period)), len(period), len({c.session for c in period}))

    return rate([c for c in calls if c.at < moment]), rate([c for c in calls if c.at >= moment])


def _pattern(caller: Caller, rule: Rule) -> Pattern:
    """Both periods are replayed, so that one yardstick measures them and a denied call counts."""
    nowhere = caller.at(NOWHERE)
    programs = {phrase.split()[0] for m in rule.match for phrase in m.command or ()}
    about_any = not rule.match or not all(match.command for match in rule.match)
    broken = False

    @cache
    def fires(form: Form) -> bool:
        nonlocal broken
        words = " ".join((form.shape, *form.inner))
        if broken or not (about_any or any(program in words for program in programs)):
            return False
        verdict = judge(form.case(nowhere), [rule], given={})
        # A script that loops would otherwise spend its whole budget on every shape.
        broken = bool(verdict.faults)
        return bool(verdict.firings)

    return lambda call: fires(Form.of(call))


def _agrees(rule: Rule, occurs: Pattern, calls: Sequence[Entry]) -> bool:
    """Shapes hold no values, so a rule that reads one may replay unlike how it really fired."""
    pairs = [(occurs(call), any(f.name == rule.name for f in call.rules)) for call in calls]
    return sum(map(all, pairs)) >= MIN_AGREEMENT * sum(map(any, pairs))


def _typed_out(shapes: Sequence[str]) -> Pattern:
    """A line of one of these shapes, or a longer one that holds all its commands."""
    lines = (shell.parse(shell.replayable(shape)) for shape in shapes)
    forms = [{command.shape for command in line.commands} for line in lines if line.commands]

    def occurs(call: Entry) -> bool:
        ran = {command.shape for command in call.commands}
        return call.shape in shapes or any(form <= ran for form in forms)

    return occurs
