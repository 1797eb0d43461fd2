"""Find a line of several steps that keeps succeeding, which a task could run."""

from __future__ import annotations

from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from msgspec import Struct, field

from jouet.ledger import Entry
from jouet.shell.checks import check_kind
from jouet.shell.model import Command
from jouet.wind.note import Note, key_of
from jouet.wind.patterns import command_purpose
from jouet.wind.patterns.bounded_counts import Evidence, touch
from jouet.wind.patterns.rule_drafts import Drafter

MIN_RUNS = 3
MIN_STEPS = 2
MAX_SEQUENCES = 500
PICKS_TESTS = frozenset({"-run", "-k", "-t", "--filter", "--grep", "--testNamePattern"})


class Sequence(Struct):
    repository: str
    steps: tuple[str, ...]
    """Programs and subcommands, so that a change of flag or of `| tail` is the same habit."""
    evidence: Evidence = field(default_factory=Evidence)

    def overlaps(self, other: Sequence) -> bool:
        shared = {*self.steps} & {*other.steps}
        return self.repository == other.repository and len(shared) >= MIN_STEPS


class Sequences(Struct):
    seen: dict[str, Sequence] = {}

    def see(self, entry: Entry) -> None:
        repository = entry.repository
        if entry.exit_code != 0 or not repository or len(entry.commands) < MIN_STEPS:
            return
        if work := tuple(dict.fromkeys(map(command_purpose.phrase, _work_in(entry.shape)))):
            key = "\n".join((repository, *work))
            sequence = touch(self.seen, key, lambda: Sequence(repository, work), MAX_SEQUENCES)
            sequence.evidence.add(entry, entry.shape)

    def notes(self, drafter: Drafter) -> Iterator[Note]:
        """Sequences that overlap are one habit, and its most widespread form speaks for it."""
        habits = [each for each in self.seen.values() if each.evidence.reaches(MIN_RUNS)]
        habits.sort(key=lambda each: (-each.evidence.sessions, -each.evidence.count, each.steps))
        for place, habit in enumerate(habits):
            if any(map(habit.overlaps, habits[:place])):
                continue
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


@lru_cache(4096)
def _work_in(shape: str) -> tuple[Command, ...]:
    """The steps that do the line's work, or none if it is not one that a task could replace."""
    commands = command_purpose.commands(shape)
    if any(map(_for_the_occasion, commands)):
        return ()
    # A pipeline is one step: its later stages only dress the output.
    starts = [*commands[:1], *(now for before, now in pairwise(commands) if not before.piped_to)]
    work = [
        c
        for c in starts
        if not (
            command_purpose.looks_around(c) or command_purpose.among(c, command_purpose.FILE_CHORES)
        )
    ]
    if (
        len({command_purpose.phrase(c) for c in work if not command_purpose.runs_task(c)})
        < MIN_STEPS
    ):
        return ()
    return tuple(work)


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
