"""Put a tool call to the rules, and tell the model what they said."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from pathlib import Path
from zlib import crc32

from jouet import agents, ledger
from jouet.agents.events import Event, Reply
from jouet.base.files import remove_older
from jouet.base.text import checksum, shorten
from jouet.hook.invocation import Invocation
from jouet.rules import grants
from jouet.rules.verdict import Case, Firing, Mode, Verdict

# About 600 tokens at most.
MAX_RULES_SHOWN = 4
MAX_MESSAGE = 600
HELD_SECONDS = 86400
SAYS_WHAT_WAS_SAVED = "discard-work"
NO_WAY_ROUND = "Don't do the same in another way. If it is needed, tell the user, who can run it."
ASK_THE_USER = (
    "It was not run. Don't do the same in another way: stop, say why it is needed, and ask the"
    " user. They can allow it by replying with the line `allow {code}`, or by running"
    " `jouet rule allow {code}` in their own terminal. Then make the same call again."
)
GRANTED = {"once": "it will run once", "session": "its rules won't ask again in this session"}


def before(invocation: Invocation) -> Reply | None:
    call = invocation.event.call
    if call is None:
        return None
    verdict, case = Verdict(), Case(invocation.caller, call, invocation.line, live=True)
    try:
        from jouet.rules.in_force import judge_call

        verdict = judge_call(case)
        if verdict.firings:
            verdict = grants.apply(verdict, case, invocation.event.session)
    finally:
        if invocation.line or verdict.firings:
            worktree = invocation.caller.worktree
            fired = _for_the_ledger(verdict, invocation)
            invocation.record(
                ledger.call(invocation.call_key, worktree, call.tool, invocation.line, fired)
            )
    for fault in verdict.faults:
        invocation.fault(fault)

    if verdict.decision == "deny":
        return Reply(deny=f"{_said(verdict.wanting('deny'), 'denied this')}\n{NO_WAY_ROUND}")
    reply = Reply(ask=_question(verdict, case, invocation) if verdict.decision == "ask" else None)
    if reply.denial(invocation.event):
        return reply
    warnings = verdict.wanting("warn")
    can_warn = agents.get(invocation.agent).warns_before_a_call
    if later := [one for one in warnings if one.after_hidden_failure or not can_warn]:
        held = _held(invocation)
        held.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        held.write_text(json.dumps(later))
    return reply._replace(context=_warn([one for one in warnings if one not in later], invocation))


def take_answers(invocation: Invocation) -> Reply | None:
    """Act on a line `allow CODE` in the person's message."""
    event = invocation.event
    if event.subagent:  # A model wrote its prompt.
        return None
    granted = grants.answer_in(event.prompt or "", invocation.caller, event.session)
    lines = (
        f"jouet: the user allowed {one.code}. Make that same call again; {GRANTED[one.state]}."
        for one in granted
    )
    return Reply(context="\n".join(lines) or None)


def _question(verdict: Verdict, case: Case, invocation: Invocation) -> str:
    if invocation.event.can_ask:
        return _said(verdict.wanting("ask"), "asks")
    said = _said(verdict.wanting("ask"), "needs the user's consent")
    try:
        code = grants.ask(verdict, case, invocation.event.session).code
    except OSError as error:  # The call is still stopped.
        invocation.fault(error)
        return f"{said}\n{NO_WAY_ROUND}"
    return f"{said}\n{ASK_THE_USER.format(code=code)}"


def _for_the_ledger(verdict: Verdict, invocation: Invocation) -> list[ledger.Fired]:
    """A question that nobody could be asked is recorded as the denial that it was."""

    def mode(firing: Firing) -> Mode:
        is_refused = firing.mode == "ask" and not (invocation.event.can_ask or firing.overridden)
        return "deny" if is_refused else firing.mode

    said = (firing for firing in verdict.firings if not firing.after_hidden_failure)
    return [ledger.Fired(firing.name, mode(firing), firing.overridden) for firing in said]


def after(invocation: Invocation) -> Reply | None:
    """Deliver the warnings that had to wait for the call's end."""
    event = invocation.event
    if event.call is None or not os.path.exists(held := _held(invocation)):
        return None
    invocation.removals.append(str(held))
    warnings = [Firing(*fields) for fields in json.loads(held.read_bytes())]
    due = [one for one in warnings if not one.after_hidden_failure or _hid_a_failure(event)]
    return Reply(context=_warn(due, invocation))


def _hid_a_failure(event: Event) -> bool:
    from jouet.checks.printed_result import names_a_failure, summed_up

    assert event.call
    own = (one for one in event.outcomes if one.call_id in (None, event.call.id))
    if not event.output or any(one.exit_code for one in own):
        return False
    return names_a_failure(event.output) or summed_up(event.output, has_end=False) == "failed"


def _warn(warnings: Sequence[Firing], invocation: Invocation) -> str | None:
    """Give each warning once in a context, except for the one that says what was saved."""

    def is_due(firing: Firing) -> bool:
        mark = f"warning {checksum((firing.name, firing.message))}"
        return firing.name == SAYS_WHAT_WAS_SAVED or invocation.first_time(mark)

    return _said(list(filter(is_due, warnings)), "warns") or None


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
