"""Cut a session at its prompts, and find its corrections and where its time went."""

from __future__ import annotations

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from jouet.agents.transcript import Interrupt, Prompt, Request, Say, Step, Tokens
from jouet.sessions import corrections, costs
from jouet.sessions.reading import Session
from jouet.wind.digest.calls import Call, Calls, span
from jouet.wind.digest.record import (
    COMMAND,
    NAME,
    PROMPT,
    Activity,
    CacheSplit,
    Correction,
    Cost,
    LongCall,
    Phase,
)


class Turn(NamedTuple):
    prompt: Prompt | None
    calls: list[Call]
    requests: list[Request]
    says: list[Say]
    interrupts: list[Interrupt]


def turns(calls: Calls) -> list[Turn]:
    """The first is whatever came before any prompt, which is most often nothing."""
    session = calls.session
    starts = [prompt.line for prompt in session.prompts]
    found = [Turn(prompt, [], [], [], []) for prompt in (None, *session.prompts)]
    for call in calls.all:
        found[bisect_right(starts, call.use.call.line)].calls.append(call)
    for request in session.requests:
        found[bisect_right(starts, request.line)].requests.append(request)
    for say in session.says:
        found[bisect_right(starts, say.line)].says.append(say)
    for interrupt in session.interrupts:
        # One record may hold both an interruption and the prompt after it.
        found[bisect_right(starts, interrupt.line - 1)].interrupts.append(interrupt)
    return found


LONG_CALL_SECONDS = 30


def between(start: float | None, end: float | None) -> float | None:
    return None if start is None or end is None else round(max(end - start, 0), 3)


def long_calls(calls: Calls) -> list[LongCall]:
    """The time until a refusal is the user's, and is left out."""
    found = [
        LongCall(span([call]), calls.label(call), round(seconds, 3))
        for call in calls.all
        if (seconds := call.use.seconds or 0) >= LONG_CALL_SECONDS
        and not (call.use.result and call.use.result.ending == "refused")
    ]
    return sorted(found, key=lambda call: -call.seconds)


def spending(session: Session) -> tuple[list[Cost], list[Cost]]:
    """The audit's categories and its patterns."""
    charges = []
    lines: dict[str | None, list[int]] = {}
    for payer, its_charges in costs.attribute(session):
        charges += its_charges
        for charge in its_charges:
            lines.setdefault(charge.category, []).append(charge.line or getattr(payer, "line", 0))
    total = costs.total(charges)
    return (
        [
            Cost(_ends(lines[c.name]), c.name, c.calls, c.tokens, c.seconds)
            for c in total.categories
        ],
        [
            Cost(_ends(p.lines), p.name, p.count, p.tokens, p.seconds, p.advice)
            for p in total.patterns
        ],
    )


def cache_split(session: Session) -> CacheSplit:
    reported = [request.tokens for request in session.requests if request.cache_reported]
    total = sum(reported, Tokens())
    return CacheSplit(len(reported), total.cache_read, total.input + total.cache_write)


def _ends(lines: list[int]) -> tuple[int, int]:
    return min(lines), max(lines)


def find(calls: Calls) -> list[Correction]:
    found: list[Correction] = []
    latest: Call | None = None
    for turn, following in pairwise([*turns(calls), None]):
        assert turn is not None
        reply = following.prompt if following else None
        own = [call for call in turn.calls if not call.use.call.subagent]
        latest = own[-1] if own else latest
        stops = list(_stops(calls, turn, own))
        if reply and turn.prompt and corrections.carries_on(reply.text, turn.prompt.text):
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
    kind = corrections.kind(reply.text, asked=asked, just_did=just_did)
    if kind or stopped:
        yield Correction(
            (latest.use.call.line if latest else reply.line, reply.line),
            kind or "redirect",
            calls.privacy.quote(reply.text, PROMPT),
            calls.label(latest) if latest else "",
            after_interrupt=stopped,
        )


EXAMPLES = 3


def phases(calls: Calls) -> list[Phase]:
    busy = (turn for turn in turns(calls) if turn.prompt or turn.calls or turn.requests)
    return [_phase(calls, turn) for turn in busy]


def _phase(calls: Calls, turn: Turn) -> Phase:
    steps: list[Step] = [*filter(None, [turn.prompt]), *turn.requests, *turn.says]
    by_name = defaultdict(list)
    for call in turn.calls:
        by_name[call.name].append(call)
        steps += filter(None, (call.use.call, call.use.result))
    lines = [step.line for step in steps]
    times = [step.at for step in steps if step.at is not None]
    activities = [_activity(calls, name, alike) for name, alike in by_name.items()]
    return Phase(
        (min(lines), max(lines)),
        prompt=calls.privacy.quote(turn.prompt.text, PROMPT) if turn.prompt else "",
        seconds=between(min(times), max(times)) if times else None,
        requests=len(turn.requests),
        tokens=sum(request.tokens.total for request in turn.requests),
        calls=sorted(activities, key=lambda activity: -activity.count),
    )


def _activity(calls: Calls, name: str, alike: list[Call]) -> Activity:
    quote = calls.privacy.quote
    subjects = list(dict.fromkeys(filter(None, (call.subject for call in alike))))
    examples = [quote(subject, COMMAND) for subject in subjects[:EXAMPLES]]
    return Activity(quote(name, NAME), len(alike), sum(call.failed for call in alike), examples)
