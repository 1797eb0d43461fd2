"""Put a tool call to the rules, and tell the model what they said."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from jouet import agents, ledger
from jouet.agents.events import Reply
from jouet.base.files import remove_older
from jouet.base.text import shorten
from jouet.hook.invocation import Visit
from jouet.rules.verdict import Case, Firing, Verdict

# About 600 tokens at most.
MAX_RULES_SHOWN = 4
MAX_MESSAGE = 600
HELD_SECONDS = 86400


def before(visit: Visit) -> Reply | None:
    call = visit.event.call
    if call is None:
        return None
    verdict = Verdict()
    try:
        from jouet.rules.in_force import judge_call

        verdict = judge_call(Case(visit.caller, call, visit.line, live=True))
    finally:
        if visit.line or verdict.firings:
            worktree = visit.caller.worktree
            fired = [ledger.Fired(f.name, f.mode, f.overridden) for f in verdict.firings]
            visit.record(ledger.call(visit.call_key, worktree, call.tool, visit.line, fired))
    for fault in verdict.faults:
        visit.fault(fault)

    if verdict.decision == "deny":
        denials = verdict.wanting("deny")
        names = ",".join(firing.name for firing in denials)
        way_out = f"\nOnly if the user agrees, put JOUET_ALLOW={names} before that command."
        return Reply(deny=_said(denials, "denied this") + (way_out if visit.line else ""))
    reply = Reply(ask=_said(verdict.wanting("ask"), "needs the user's consent"))
    warnings = _said(verdict.wanting("warn"), "warns")
    if warnings and not agents.get(visit.agent).warns_before_a_call:
        held = _held(visit)
        held.parent.mkdir(parents=True, exist_ok=True)
        held.write_text(warnings, "utf-8", errors="replace")
        return reply
    return reply._replace(context=warnings)


def after(visit: Visit) -> Reply | None:
    """Deliver the warning that the agent could not take before the call."""
    if visit.event.call is None or agents.get(visit.agent).warns_before_a_call:
        return None
    held = _held(visit)
    if not held.exists():
        return None
    visit.removals.append(str(held))
    return Reply(context=held.read_text("utf-8"))


def drop_old_warnings(visit: Visit) -> None:
    """A call that the user refused never ends, and so never collects its warning."""
    remove_older(visit.caller.places.state / "warnings", visit.caller.clock() - HELD_SECONDS)


def _held(visit: Visit) -> Path:
    name = crc32(ascii((visit.event.session, visit.call_key)).encode())
    return visit.caller.places.state / "warnings" / f"{name:08x}"


def _said(firings: Sequence[Firing], verb: str) -> str:
    lines = [
        f"jouet {verb} ({firing.name}): {shorten(firing.message, MAX_MESSAGE)}"
        for firing in firings[:MAX_RULES_SHOWN]
    ]
    if len(firings) > MAX_RULES_SHOWN:
        lines.append(f"{len(firings) - MAX_RULES_SHOWN} more fired; `jouet explain` shows all.")
    return "\n".join(lines)
