"""What each kind of event sets off. A denial stops the later handlers, and a fault doesn't."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from jouet import ledger, redact
from jouet.agents.events import Kind, Outcome, Reply
from jouet.hook import (
    checks,
    guard,
    handover,
    learning,
    memories,
    notes,
    reviewing,
    suggesting,
    syncing,
    winding,
)
from jouet.hook.visit import Visit


def primer(visit: Visit) -> Reply | None:
    if visit.event.source in ("resume", "fork"):  # The model still has it.
        return None
    return Reply(context=Path(__file__).with_name("primer.md").read_text("utf-8").strip())


def check_configuration(visit: Visit) -> None:
    from jouet.config_repo import ConfigRepo

    for error in (*visit.caller.settings.errors, *redact.problems()):
        visit.fault(error)
    ConfigRepo(visit.caller).record_hand_edits()


def outcomes(visit: Visit) -> None:
    call, ended = visit.event.call, visit.event.outcomes
    if call and call.tool == "shell" and not any(o.call_id == call.id for o in ended):
        ended += (Outcome(call.id),)
    for outcome in ended:
        visit.record(ledger.result(outcome.call_id or visit.call_key, outcome))


HANDLERS: dict[Kind, tuple[Callable[[Visit], Reply | None], ...]] = {
    "session-start": (
        primer,
        notes.forget,
        handover.greet,
        check_configuration,
        winding.notice,
        winding.suggest,
        learning.remind,
        suggesting.offer,
        syncing.start,
    ),
    "prompt": (outcomes, notes.at_prompt, learning.at_prompt),
    "pre-tool": (guard.before, checks.begin, notes.before_edit),
    "post-tool": (guard.after, outcomes, checks.end, notes.after_edit),
    "tool-failure": (guard.after, outcomes, checks.end, notes.after_edit),
    "pre-compact": (notes.forget, handover.leave),
    "stop": (
        outcomes,
        checks.end,
        checks.flush,
        winding.notice,
        reviewing.consider,
        memories.check_daily,
        learning.report,
    ),
    "session-end": (
        outcomes,
        checks.end,
        handover.leave,
        checks.flush,
        checks.drop_unfinished,
        guard.drop_old_warnings,
        notes.drop_old,
        syncing.start,
        learning.at_end,
    ),
}
