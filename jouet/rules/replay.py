"""Work out what a rule would have said about past calls, in the ledger or in transcripts.

Values replay as the word ARG.
"""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple, cast

import msgspec

from jouet import ledger, shell
from jouet.agents.events import Call, Tool
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Header, ToolCall
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.places import Worktree
from jouet.base.text import unicode
from jouet.rules.examples import NOWHERE
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case, Firing
from jouet.sessions import catalog, parallel, reading
from jouet.shell.line import parse_cached
from jouet.shell.model import Line


@dataclass(frozen=True, slots=True)
class Hit:
    session: str
    harness: str
    transcript: str
    line: int
    verdict: str
    """The rule's mode, or `overridden`."""
    message: str
    tool: str
    command: str | None
    paths: list[str]


@dataclass(slots=True)
class Hindsight:
    transcripts: int = 0
    calls: int = 0
    fired: int = 0
    fires: list[Hit] = field(default_factory=list)
    """From the latest session first."""
    problems: list[str] = field(default_factory=list)
    fault: str | None = None
    """What stopped the rule."""


class Judged(NamedTuple):
    calls: list[tuple[tuple[str, float | None], Hit | None]]
    """Each after its id and time, by which a copy in another transcript is known."""
    problem: str | None = None
    fault: str | None = None


class Past(NamedTuple):
    caller: Caller
    since: str | None
    project: Path | None
    progress: Callable[[Iterable[Judged], int], Iterable[Judged]]
    hide: Callable[[str], str]
    """Takes the secrets out of what is shown. The rule itself sees them."""

    def judge(self, rule: Rule) -> Hindsight:
        listed = catalog.find(self.caller, since=self.since, project=self.project, subagents=True)
        answers = parallel.each(partial(_judge_file, self.caller, rule), listed)
        result = Hindsight(len(listed))
        calls: dict[tuple[str, float | None], Hit | None] = {}
        for judged in self.progress(answers, len(listed)):
            calls.update(judged.calls)
            result.problems += filter(None, [judged.problem])
            if judged.fault:
                # A script that loops would otherwise spend its whole budget on every call.
                result.fault = self.hide(judged.fault)
                break
        result.fires = [self._hidden(hit) for hit in calls.values() if hit]
        result.calls, result.fired = len(calls), len(result.fires)
        return result

    def _hidden(self, hit: Hit) -> Hit:
        command, paths = hit.command and self.hide(hit.command), list(map(self.hide, hit.paths))
        return replace(hit, message=self.hide(hit.message), command=command, paths=paths)


def _judge_file(caller: Caller, rule: Rule, listed: catalog.Listed) -> Judged:
    judged = Judged([])
    try:
        for header, call, case in cases_in(caller, listed.path):
            verdict = judge(case, [rule], given={})
            if verdict.faults:
                return judged._replace(fault=f"on {header.id}:{call.line}: {verdict.faults[0]}")
            hit = _hit(verdict.firings[0], call, header, listed.path) if verdict.firings else None
            judged.calls.append(((call.id, call.at), hit))
    except Failed as error:
        return Judged([], error.message)
    return judged


def cases_in(caller: Caller, transcript: Path) -> Iterator[tuple[Header, ToolCall, Case]]:
    """Yield each call as it is read, since a whole session's edits may not fit in memory."""
    reader, header = reading.identify(transcript)
    for call in reader.steps(Lines(transcript), header):
        if isinstance(call, ToolCall):
            yield header, call, case_of(caller, call, header)


def case_of(caller: Caller, call: ToolCall, header: Header) -> Case:
    """The session's folder stands for the worktree, whatever is there on disk today."""
    root = header.cwd or str(NOWHERE)
    then = Caller(Path(os.path.join(root, call.cwd or "")), caller.env, caller.pid, caller.clock)
    then.worktree = Worktree(Path(root), NOWHERE / ".git", NOWHERE / ".git")
    line = None if call.command is None else parse_cached(call.command)
    given = None if call.tool == "shell" else _decoded(call.input)
    return Case(then, Call(call.tool, call.name, call.id, call.command, call.paths, given), line)


def _decoded(given: object) -> object:
    try:
        return msgspec.json.decode(given) if isinstance(given, msgspec.Raw) else given
    except (ValueError, msgspec.DecodeError, RecursionError):
        return None


def _hit(firing: Firing, call: ToolCall, header: Header, transcript: Path) -> Hit:
    return Hit(
        session=header.id,
        harness=header.harness,
        transcript=unicode(transcript),
        line=call.line,
        verdict="overridden" if firing.overridden else firing.mode,
        message=firing.message,
        tool=call.name,
        command=call.command,
        paths=list(call.paths),
    )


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
