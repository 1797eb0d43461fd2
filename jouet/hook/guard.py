"""Put a tool call to the rules, and tell the model what they said."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from jouet import agents, ledger
from jouet.agents.events import Reply
from jouet.base.files import remove_older
from jouet.base.text import shorten
from jouet.hook.invocation import Invocation
from jouet.rules.verdict import Case, Firing, Verdict

# About 600 tokens at most.
MAX_RULES_SHOWN = 4
MAX_MESSAGE = 600
HELD_SECONDS = 86400


def before(invocation: Invocation) -> Reply | None:
    call = invocation.event.call
    if call is None:
        return None
    verdict = Verdict()
    try:
        from jouet.rules.in_force import judge_call

        verdict = judge_call(Case(invocation.caller, call, invocation.line, live=True))
    finally:
        if invocation.line or verdict.firings:
            worktree = invocation.caller.worktree
            fired = [ledger.Fired(f.name, f.mode, f.overridden) for f in verdict.firings]
            invocation.record(
                ledger.call(invocation.call_key, worktree, call.tool, invocation.line, fired)
            )
    for fault in verdict.faults:
        invocation.fault(fault)

    if verdict.decision == "deny":
        denials = verdict.wanting("deny")
        names = ",".join(firing.name for firing in denials)
        way_out = f"\nOnly if the user agrees, put JOUET_ALLOW={names} before that command."
        return Reply(deny=_said(denials, "denied this") + (way_out if invocation.line else ""))
    reply = Reply(ask=_said(verdict.wanting("ask"), "needs the user's consent"))
    warnings = _said(verdict.wanting("warn"), "warns")
    if warnings and not agents.get(invocation.agent).warns_before_a_call:
        held = _held(invocation)
        held.parent.mkdir(parents=True, exist_ok=True)
        held.write_text(warnings, "utf-8", errors="replace")
        return reply
    return reply._replace(context=warnings)


def after(invocation: Invocation) -> Reply | None:
    """Deliver the warning that the agent could not take before the call."""
    if invocation.event.call is None or agents.get(invocation.agent).warns_before_a_call:
        return None
    held = _held(invocation)
    if not held.exists():
        return None
    invocation.removals.append(str(held))
    return Reply(context=held.read_text("utf-8"))


def drop_old_warnings(invocation: Invocation) -> None:
    """A call that the user refused never ends, and so never collects its warning."""
    remove_older(
        invocation.caller.places.state / "warnings", invocation.caller.clock() - HELD_SECONDS
    )


def _held(invocation: Invocation) -> Path:
    name = crc32(ascii((invocation.event.session, invocation.call_key)).encode())
    return invocation.caller.places.state / "warnings" / f"{name:08x}"


def _said(firings: Sequence[Firing], verb: str) -> str:
    lines = [
        f"jouet {verb} ({firing.name}): {shorten(firing.message, MAX_MESSAGE)}"
        for firing in firings[:MAX_RULES_SHOWN]
    ]
    if len(firings) > MAX_RULES_SHOWN:
        lines.append(
            f"{len(firings) - MAX_RULES_SHOWN} more rules fired; `jouet explain` shows all."
        )
    return "\n".join(lines)
