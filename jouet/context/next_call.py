"""Measure a running session's context, and say what its next model call will cost."""

from __future__ import annotations

from pathlib import Path

from jouet import agents
from jouet.agents.json_lines import Lines
from jouet.agents.transcript import Compaction, Request, Tokens
from jouet.base.caller import Caller
from jouet.base.text import dollars, tokens
from jouet.context.prices import Prices, Tariff


def last_request(agent: str, transcript: Path) -> Request | None:
    """Return the session's own latest call, unless its context has been compacted since."""
    reader, last = agents.get(agent).transcripts, None
    if not (reader and (header := reader.header(Lines(transcript)))):
        return None
    for step in reader.steps(Lines(transcript), header):
        if isinstance(step, Compaction):
            last = None
        elif isinstance(step, Request) and step.tokens.total and not (step.subagent or step.aside):
            last = step
    return last


def describe(caller: Caller, last: Request) -> str:
    size, prices = last.tokens.total, Prices(caller)
    said = f"this session's context is {tokens(size)} tokens, and each further call reads it all"
    cached, uncached = (
        prices.cost(last.model or "", read, tariff=Tariff.of(last))
        for read in (Tokens(cache_read=size), Tokens(cache_write=size))
    )
    if not (cached and uncached):
        return f"{said}."
    return (
        f"{said}: about {dollars(cached.total)} at list prices, "
        f"or {dollars(uncached.total)} once the cache has expired."
    )
