"""Log the token counts of each call through the proxy, and add them up."""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress

import msgspec
from msgspec import Struct

from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.journal import Journal, Position
from jouet.base.text import count

SEGMENT_BYTES = 1 << 20
SEGMENTS_KEPT = 8


class Call(Struct, omit_defaults=True):
    at: int
    agent: str
    input: int = 0
    """What the API counted, cached or not."""
    cache_read: int = 0
    cleared: int = 0
    """The tokens that this call would have carried besides."""
    estimated: bool = False
    """`cleared` comes from the text's length, because the API doesn't say."""
    clearing: bool = False
    """More was cleared than in the call before."""
    unconfirmed: bool = False
    """It asked the API to clear, and the answer didn't say that it had."""
    refused: bool = False


class Totals(Struct):
    """One agent's calls. The counts of tokens are summed over them."""

    agent: str
    calls: int = 0
    input: int = 0
    cache_read: int = 0
    clearings: int = 0
    cleared: int = 0
    estimated: bool = False
    unconfirmed: int = 0
    refused: int = 0

    def lines(self) -> Iterator[str]:
        source = "estimated from their text" if self.estimated else "as the API reported"
        cached = text.share(self.cache_read / (self.input or 1))
        effect = "Nothing was cleared."
        if self.clearings or self.cleared:
            kept_out = "~" * self.estimated + text.tokens(self.cleared)
            effect = (
                f"{count(self.clearings, 'clearing')} kept {kept_out} more out of them, {source}."
            )
        yield (
            f"{self.agent}: {count(self.calls, 'model call')} through the proxy carried"
            f" {text.tokens(self.input)} tokens, {cached} from the cache. {effect}"
        )
        if self.unconfirmed:
            yield f"{self.agent}: {count(self.unconfirmed, 'answer')} didn't confirm the clearing."
        if self.refused:
            calls = count(self.refused, "call")
            yield f"{self.agent}: the server refused the edit, so {calls} went on unchanged."


def record(caller: Caller, call: Call) -> None:
    _journal(caller).append(msgspec.to_builtins(call))


def totals(caller: Caller, since: float = 0, until: float = math.inf) -> list[Totals]:
    found: dict[str, Totals] = {}
    for _, entry in _journal(caller).after(Position()):
        with suppress(msgspec.ValidationError):
            if since <= (call := msgspec.convert(entry, Call)).at < until:
                _add(found.setdefault(call.agent, Totals(call.agent)), call)
    return [found[agent] for agent in sorted(found)]


def _add(sums: Totals, call: Call) -> None:
    sums.calls += 1
    sums.input += call.input
    sums.cache_read += call.cache_read
    sums.clearings += call.clearing
    sums.cleared += call.cleared
    sums.estimated |= call.estimated
    sums.unconfirmed += call.unconfirmed
    sums.refused += call.refused


def _journal(caller: Caller) -> Journal:
    return Journal(caller.places.state / "proxy/calls", SEGMENT_BYTES, SEGMENTS_KEPT)
