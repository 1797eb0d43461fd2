"""Find steps that keep succeeding together, on one line or in two calls, which a task could run."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache, partial
from itertools import pairwise

from msgspec import Struct, field

from jouet.ledger import Entry
from jouet.shell.checks import check_kind
from jouet.shell.model import Command
from jouet.wind.note import Note, key_of
from jouet.wind.patterns import command_purpose
from jouet.wind.patterns.bounded_counts import Evidence, put, touch
from jouet.wind.patterns.rule_drafts import Drafter

MIN_RUNS = 3
MIN_STEPS = 2
MAX_SEQUENCES = 500
MAX_SESSIONS = 50
NEXT_CALL_SECONDS = 60
"""After a longer pause, something else was done between two calls."""
FOLLOWS_ONE_IN = 4
"""A call is a step of a habit if the same call comes next at least once in so many times."""
PICKS_TESTS = frozenset({"-run", "-k", "-t", "--filter", "--grep", "--testNamePattern"})


class Sequence(Struct):
    repository: str
    steps: tuple[str, ...]
    """Programs and subcommands, so that a change of flag or of `| tail` is the same habit."""
    evidence: Evidence = field(default_factory=Evidence)
    opener: str = ""
    """If it was seen in two calls, the key of the first call's steps."""

    def overlaps(self, other: Sequence) -> bool:
        shared = {*self.steps} & {*other.steps}
        return self.repository == other.repository and len(shared) >= MIN_STEPS


class LastCall(Struct):
    shape: str
    repository: str
    ended: float


class Sequences(Struct):
    seen: dict[str, Sequence] = {}
    runs: dict[str, int] = {}
    """How often a call of these steps succeeded, whatever came next."""
    last: dict[str, LastCall] = {}
    """By session, the call that the next one may continue."""

    def see(self, entry: Entry) -> None:
        if entry.tool == "read" or (entry.tool == "shell" and only_looks(entry.shape)):
            return
        before = self.last.pop(entry.session or "", None)
        repository, steps = entry.repository, steps_in(entry.shape) if entry.tool == "shell" else ()
        if entry.exit_code != 0 or not repository or not steps:
            return
        key = _key(repository, steps)
        put(self.runs, key, self.runs.get(key, 0) + 1, MAX_SEQUENCES)
        self._count(entry, repository, entry.shape)
        is_next = before and entry.at - before.ended <= NEXT_CALL_SECONDS
        if before and is_next and before.repository == repository:
            earlier = steps_in(before.shape)
            if set(_phrases(earlier)).isdisjoint(_phrases(steps)):
                shape = f"{before.shape} && {entry.shape}"
                self._count(entry, repository, shape, opener=_key(repository, earlier))
        if entry.session:
            ended = entry.at + (entry.duration_ms or 0) / 1000
            put(self.last, entry.session, LastCall(entry.shape, repository, ended), MAX_SESSIONS)

    def _count(self, entry: Entry, repository: str, shape: str, opener: str = "") -> None:
        if work := _work_in(shape):
            new = partial(Sequence, repository, _phrases(work), opener=opener)
            sequence = touch(self.seen, _key(repository, work), new, MAX_SEQUENCES)
            sequence.evidence.add(entry, shape)
            if not opener:  # Writing the steps on one line shows that they belong together.
                sequence.opener = ""

    def _is_habit(self, sequence: Sequence) -> bool:
        chances = self.runs.get(sequence.opener, 0)
        evidence = sequence.evidence
        return evidence.reaches(MIN_RUNS) and evidence.count * FOLLOWS_ONE_IN >= chances

    def notes(self, drafter: Drafter) -> Iterator[Note]:
        """Sequences that overlap are one habit, and its most widespread form speaks for it.

        One that only pairs up the steps of commoner ones adds nothing either.
        """
        habits = [each for each in self.seen.values() if self._is_habit(each)]
        habits.sort(key=lambda each: (-each.evidence.sessions, -each.evidence.count, each.steps))
        known: dict[str, set[str]] = defaultdict(set)
        for place, habit in enumerate(habits):
            if any(map(habit.overlaps, habits[:place])):
                continue
            if known[habit.repository].issuperset(habit.steps):
                continue
            known[habit.repository].update(habit.steps)
            evidence, shapes = habit.evidence, habit.evidence.commonest()
            plain = " && ".join(map(_plainly, _work_in(shapes[0])))
            varied = " or a variant" if len(shapes) > 1 else ""
            yield Note(
                key=key_of("task", *habit.steps),
                kind="task",
                noticed=f"`{plain}`{varied} run {evidence} in this repository",
                created=drafter.now,
                repository=habit.repository,
                shapes=shapes,
                count=evidence.count,
                sessions=evidence.sessions,
            )


def _phrases(steps: tuple[Command, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(command_purpose.phrase, steps)))


def _key(repository: str, steps: tuple[Command, ...]) -> str:
    return "\n".join((repository, *_phrases(steps)))


@lru_cache(4096)
def only_looks(shape: str) -> bool:
    """Whether the call may come between two steps without parting them."""
    commands = command_purpose.commands(shape)
    looks = (command_purpose.looks_around(c) and not command_purpose.edits(c) for c in commands)
    return bool(commands) and all(looks)


@lru_cache(4096)
def steps_in(shape: str) -> tuple[Command, ...]:
    """The steps that do the line's work, or none if it was written for the occasion."""
    commands = command_purpose.commands(shape)
    if any(map(_for_the_occasion, commands)):
        return ()
    # A pipeline is one step: its later stages only dress the output.
    starts = [*commands[:1], *(now for before, now in pairwise(commands) if not before.piped_to)]
    chores = command_purpose.FILE_CHORES
    return tuple(
        c
        for c in starts
        if not (command_purpose.looks_around(c) or command_purpose.among(c, chores))
    )


def _work_in(shape: str) -> tuple[Command, ...]:
    """The line's steps, or none if it is not one that a task could replace."""
    steps = steps_in(shape)
    own = {command_purpose.phrase(c) for c in steps if not command_purpose.runs_task(c)}
    return steps if len(own) >= MIN_STEPS else ()


def _plainly(command: Command) -> str:
    return " ".join((*command_purpose.wrapper_words(command), command.shape))


def _for_the_occasion(command: Command) -> bool:
    """Whether it was written for one moment's work, so that the next run would differ."""
    if check_kind(command) == "test" and not PICKS_TESTS.isdisjoint(command_purpose.flags(command)):
        return True
    nameless = command_purpose.VALUE in command.program
    return (
        nameless
        or command.in_loop
        or command_purpose.among(command, command_purpose.ONE_OFFS)
        or command_purpose.edits(command)
    )
