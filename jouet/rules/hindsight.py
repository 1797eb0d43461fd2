"""What a rule would have said about the real calls of past sessions, values and all."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

import msgspec

from jouet.agents.events import Call
from jouet.agents.lines import Lines
from jouet.agents.transcript import Header, ToolCall
from jouet.caller import Caller
from jouet.errors import Failed
from jouet.places import Worktree
from jouet.rules.examples import NOWHERE
from jouet.rules.judge import judge
from jouet.rules.rule import Rule
from jouet.rules.verdict import Case, Firing
from jouet.sessions import catalog, commands, parallel, reading
from jouet.text import unicode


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
    """Each call is judged as it is read, since a whole session's edits may not fit in memory."""
    judged = Judged([])
    try:
        reader, header = reading.identify(listed.path)
        for call in reader.steps(Lines(listed.path), header):
            if not isinstance(call, ToolCall):
                continue
            verdict = judge(_case(caller, call, header), [rule], given={})
            if verdict.faults:
                return judged._replace(fault=f"on {header.id}:{call.line}: {verdict.faults[0]}")
            hit = _hit(verdict.firings[0], call, header, listed.path) if verdict.firings else None
            judged.calls.append(((call.id, call.at), hit))
    except Failed as error:
        return Judged([], error.message)
    return judged


def _case(caller: Caller, call: ToolCall, header: Header) -> Case:
    """The session's folder stands for the worktree, whatever is there on disk today."""
    root = header.cwd or str(NOWHERE)
    then = Caller(Path(os.path.join(root, call.cwd or "")), caller.env, caller.pid, caller.clock)
    then.worktree = Worktree(Path(root), NOWHERE / ".git", NOWHERE / ".git")
    line = None if call.command is None else commands.parsed(call.command)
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
