"""A session cut at its prompts."""

from __future__ import annotations

from bisect import bisect_right
from typing import NamedTuple

from jouet.agents.transcript import Interrupt, Prompt, Request, Say
from jouet.wind.digest.calls import Call, Calls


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
