"""Where the user stopped, refused or corrected the agent."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import pairwise

from jouet.agents.transcript import Prompt
from jouet.sessions import wording
from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.model import PROMPT, Correction
from jouet.wind.digest.turns import Turn, turns


def find(calls: Calls) -> list[Correction]:
    found: list[Correction] = []
    latest: Call | None = None
    for turn, following in pairwise([*turns(calls), None]):
        assert turn is not None
        reply = following.prompt if following else None
        own = [call for call in turn.calls if not call.use.call.subagent]
        latest = own[-1] if own else latest
        stops = list(_stops(calls, turn, own))
        if reply and turn.prompt and wording.carries_on(reply.text, turn.prompt.text):
            stops = [stop for stop in stops if stop.text]
        found += stops
        # A subagent's prompts come from another agent, and a first prompt has nothing to correct.
        if reply and not calls.session.header.parent and (turn.prompt or own or turn.says):
            found += _reply(calls, turn, reply, latest, stops)
    return [now for before, now in pairwise([None, *found]) if now and not _resent(before, now)]


def _resent(before: Correction | None, now: Correction) -> bool:
    """The same words about the same call are one correction, sent twice."""
    return (
        before is not None
        and (before.lines[0], before.text) == (now.lines[0], now.text)
        and bool(now.text)
    )


def _stops(calls: Calls, turn: Turn, own: Sequence[Call]) -> Iterator[Correction]:
    """One no from the user may be recorded as several refusals and an interruption."""
    refused_at = 0
    for call in own:
        result = call.use.result
        if result and result.ending == "refused":
            if call.use.call.line > refused_at:
                reason = calls.privacy.quote(result.output, PROMPT)
                yield Correction(span([call]), "refusal", reason, calls.label(call))
            refused_at = result.line
    # Someone who interrupts before the agent has done anything is mending their own prompt.
    if turn.interrupts and (own or turn.says):
        line = turn.interrupts[-1].line
        before = [call for call in own if call.use.call.line <= line]
        if not before:
            yield Correction((line, line), "interrupt")
        elif before[-1].use.call.line > refused_at:
            last = before[-1]
            yield Correction((last.use.call.line, line), "interrupt", after=calls.label(last))


def _reply(
    calls: Calls, turn: Turn, reply: Prompt, latest: Call | None, stops: Sequence[Correction]
) -> Iterator[Correction]:
    # The agent went on after a stop if it has said or done anything since.
    acted = [say.line for say in turn.says[-1:]] + [c.use.call.line for c in turn.calls[-1:]]
    stopped = bool(stops) and stops[-1].lines[1] >= max(acted)
    asked = bool(turn.says) and turn.says[-1].text.rstrip().endswith("?")
    just_did = " ".join(call.subject[:PROMPT] for call in turn.calls)
    kind = wording.kind(reply.text, asked=asked, just_did=just_did)
    if kind or stopped:
        yield Correction(
            (latest.use.call.line if latest else reply.line, reply.line),
            kind or "redirect",
            calls.privacy.quote(reply.text, PROMPT),
            calls.label(latest) if latest else "",
            after_interrupt=stopped,
        )
