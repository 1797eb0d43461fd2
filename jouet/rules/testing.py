"""Test whether rules load, pass their examples and fire on past calls."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from jouet.base.caller import Caller
from jouet.rules import catalog, examples, replay, trust_store
from jouet.rules.replay import Replay
from jouet.rules.verdict import Case

if TYPE_CHECKING:
    from jouet.rules.replay import Hindsight, Past


@dataclass(frozen=True, slots=True)
class Trial:
    name: str | None
    path: str
    line: int
    passed: bool
    failures: list[str]
    examples: int = 0
    note: str | None = None
    replay: Replay | None = None
    transcripts: Hindsight | None = None


def run(
    caller: Caller, name: str | None, *, built_in: bool, on_ledger: bool, past: Past | None = None
) -> list[Trial]:
    """Try the rule of that name, or else all but the built-in ones, unless they are asked for."""
    listed = catalog.named(caller, name) if name else catalog.everything(caller)
    chosen = [each for each in listed if name or built_in or each.summary.source != "built-in"]
    # The files are what is tested, so a last good version is left out if its file has the rule.
    written = {each.summary.name for each in chosen if not each.summary.last_good}
    chosen = [e for e in chosen if not (e.summary.last_good and e.summary.name in written)]
    cases = replay.recorded(caller) if on_ledger else None
    return [_try(caller, each, cases, past) for each in chosen]


def _try(
    caller: Caller,
    listed: catalog.Listed,
    cases: list[tuple[replay.Seen, Case]] | None,
    past: Past | None,
) -> Trial:
    summary, rule = listed
    where = summary.name, summary.path, summary.line
    if rule is None:
        return Trial(*where, False, [summary.note])
    if rule.script is not None and not trust_store.cover(caller, rule):
        return Trial(*where, False, ["its script is not trusted; see `jouet rule trust`"])
    results = examples.check(rule, caller)
    failures = [reason for r in results if not r.passed and (reason := examples.shortfall([r]))]
    note = None if failures else examples.shortfall(results)
    replayed = None if cases is None else replay.replay(rule, cases)
    if replayed and replayed.fault:
        failures.append(f"the replay fails {replayed.fault}")
    elif replayed and not replayed.fired:
        failures.append("it fires on nothing in the ledger")
    judged = past and past.judge(rule)
    if judged and judged.fault:
        failures.append(f"it fails {judged.fault}")
    return Trial(*where, not failures, failures, len(results), note, replayed, judged)
