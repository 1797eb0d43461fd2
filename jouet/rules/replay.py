"""What a rule would have said about the calls in the ledger. Values replay as the word ARG."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple, cast

from jouet import ledger, shell
from jouet.agents.events import Call, Tool
from jouet.caller import Caller
from jouet.rules.examples import NOWHERE
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case
from jouet.shell.model import Line


@dataclass(frozen=True, slots=True)
class Seen:
    shape: str
    calls: int


@dataclass(slots=True)
class Replay:
    calls: int
    fired: int = 0
    fires: list[Seen] = field(default_factory=list)
    near_misses: list[Seen] = field(default_factory=list)
    """Calls that it leaves alone, though they run a program that it is about. Nearest first."""
    fault: str | None = None
    """What stopped the replay."""


class Form(NamedTuple):
    """All that a replay can know of a call."""

    tool: str
    shape: str
    inner: tuple[str, ...]
    """The commands that the shape hides in a value, as those of `bash -c <arg>` are."""

    @classmethod
    def of(cls, entry: ledger.Entry) -> Form:
        inner = (each.shape for each in entry.commands if each.shape not in entry.shape)
        return cls(entry.tool, entry.shape, tuple(inner))

    def case(self, caller: Caller) -> Case:
        text = shell.replayable("\n".join((self.shape, *self.inner)))
        call = Call(cast(Tool, self.tool), command=text or None)
        return Case(caller, call, shell.parse(text) if text else None)


def recorded(caller: Caller) -> list[tuple[Seen, Case]]:
    """Each distinct call of the ledger, the most frequent first."""
    counts = Counter(Form.of(entry) for entry in ledger.calls(caller.places) if not entry.unparsed)
    nowhere = caller.at(NOWHERE)
    return [(Seen(f.shape or f.tool, calls), f.case(nowhere)) for f, calls in counts.most_common()]


def replay(rule: Rule, cases: list[tuple[Seen, Case]]) -> Replay:
    result = Replay(sum(seen.calls for seen, _ in cases))
    subjects, near = _subjects(rule), []
    for seen, case in cases:
        verdict = judge(case, [rule], given={})
        if verdict.faults:
            # A script that loops would otherwise spend its whole budget on every shape.
            result.fault = f"on `{seen.shape}`: {verdict.faults[0]}"
            break
        if verdict.firings:
            result.fires.append(seen)
            result.fired += seen.calls
        elif case.line and (nearness := _nearness(case.line, subjects)):
            near.append((nearness, seen))
    result.near_misses = [seen for _, seen in sorted(near, key=lambda pair: -pair[0])]
    return result


def _subjects(rule: Rule) -> set[tuple[str, ...]]:
    """The programs and subcommands that its matchers name, or else that its examples fire on."""
    named = {tuple(phrase.split()) for match in rule.match for phrase in match.command}
    lines = (shell.parse(e.command) for e in rule.examples if e.fires and e.command)
    return named or {(c.program, *c.subcommands) for line in lines for c in line.commands}


def _nearness(line: Line, subjects: set[tuple[str, ...]]) -> int:
    """The most words of a subject that one of the line's commands starts with."""
    starts = {(command.program, *command.subcommands) for command in line.commands}
    shared = (
        length
        for subject in subjects
        for length in range(1, len(subject) + 1)
        if any(start[:length] == subject[:length] for start in starts)
    )
    return max(shared, default=0)
