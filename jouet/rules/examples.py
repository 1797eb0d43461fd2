"""Run a rule's own examples, which it must pass before it may deny."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jouet import shell
from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.rules import never_fires, trust_store
from jouet.rules.judge import judge
from jouet.rules.rule import Example, Rule
from jouet.rules.verdict import Case

# Examples happen in no real folder, so that they give the same result wherever they are run.
NOWHERE = Path("/example/project")


class Result(NamedTuple):
    example: Example
    fired: bool
    fault: str | None = None

    @property
    def passed(self) -> bool:
        return self.fault is None and self.fired == self.example.fires


def check(rule: Rule, caller: Caller) -> list[Result]:
    if rule.script is not None and not trust_store.cover(caller, rule):
        fault = "its script is not trusted; read it, then run `jouet rule trust`"
        return [Result(example, False, fault) for example in rule.examples]
    nowhere = caller.at(NOWHERE)
    return [_run(rule, example, nowhere) for example in rule.examples]


def shortfall(results: Sequence[Result]) -> str | None:
    """Why a rule with these results can only warn, if that is so."""
    for example, _, fault in (result for result in results if not result.passed):
        outcome = "doesn't fire" if example.fires else "fires"
        return f"its example `{example}` " + (f"fails: {fault}" if fault else outcome)
    if {result.example.fires for result in results} != {True, False}:
        return "it needs examples of both kinds, `fires` and `quiet`"
    return None


def case_of(example: Example, caller: Caller) -> Case:
    kind = never_fires.kind_of(example.tool)
    if example.command is not None and example.tool not in never_fires.KINDS:
        kind = "shell"
    given = {"content": example.text} if example.text else None
    call = Call(kind, example.tool, None, example.command, example.paths, given)
    return Case(caller, call, None if call.command is None else shell.parse(call.command))


def _run(rule: Rule, example: Example, caller: Caller) -> Result:
    verdict = judge(case_of(example, caller), [rule], given=example.given or {})
    fired = any(not firing.overridden for firing in verdict.firings)
    return Result(example, fired, next(iter(verdict.faults), None))
