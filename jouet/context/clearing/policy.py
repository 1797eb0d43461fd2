"""Decide how much of a conversation to clear. The proxy and the replay ask the same function.

A clearing changes the start of the prompt, so the vendor writes all that follows to its cache
again. That is free once the cache has expired. Before then, it pays only if enough later calls
read the shorter prompt. Costs here are in tokens of fresh input, so no price in dollars is needed.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from jouet.agents.routes import Api
from jouet.context.prices import Price

KEPT_CALLS = 10
KEPT_TURNS = 1
LEAST_TOKENS = 5000
"""Less is not worth the risk that the model misses something."""
PLACEHOLDER_TOKENS = 15

# A clearing is expected to serve for a share of the model calls that have passed since the last.
CALLS_TO_COME = 0.5
MOST_CALLS_TO_COME = 25
READ_AGAIN = 0.1
"""The share of cleared tokens that the agent is expected to fetch again."""


class Cache(NamedTuple):
    """A vendor's prompt cache. Its prices are multiples of the price of fresh input."""

    read: float
    write: float
    seconds: float

    @classmethod
    def of(cls, api: Api, price: Price | None, for_an_hour: bool) -> Cache:
        """Use the vendor's usual ratios, unless the model is known to read for less."""
        cache = OPENAI if api == "openai" else ANTHROPIC_HOUR if for_an_hour else ANTHROPIC
        if price and price.input and price.cache_read is not None:
            return cache._replace(read=min(cache.read, price.cache_read / price.input))
        return cache


ANTHROPIC, ANTHROPIC_HOUR = Cache(0.1, 1.25, 300), Cache(0.1, 2, 3600)
# OpenAI promises no time, and only its newer models charge for a write. This errs towards waiting.
OPENAI = Cache(0.1, 1.25, 3600)


class Choices(NamedTuple):
    """What is cleared besides the results of tools."""

    inputs: bool = True
    thinking: bool = True


class Cleared(NamedTuple):
    """How many tool calls, and turns of thinking, are cleared from the conversation's start."""

    calls: int = 0
    turns: int = 0


class Conversation(NamedTuple):
    """One request as the agent wrote it, in tokens. Each list has the oldest first."""

    calls: Sequence[int]
    """What clearing each tool call would remove."""
    turns: Sequence[int]
    """The thinking between one message of the user's and the next, where there is any."""
    tokens: int
    """All of the messages, without the system prompt and the tools."""
    model_calls: int

    def removed(self, cleared: Cleared) -> int:
        return sum(self.calls[: cleared.calls]) + sum(self.turns[: cleared.turns])


def removable(result: float, given: float, choices: Choices) -> int:
    """Return what clearing removes of a call with that many tokens of result and of input."""
    return max(round(result + given * choices.inputs) - PLACEHOLDER_TOKENS, 0)


def decide(now: Conversation, before: Cleared, cache: Cache, idle_seconds: float) -> Cleared:
    """Return `before`, which keeps the prompt's prefix, unless clearing more pays."""
    most = Cleared(
        max(len(now.calls) - KEPT_CALLS, before.calls),
        max(len(now.turns) - KEPT_TURNS, before.turns),
    )
    freed = now.removed(most) - now.removed(before)
    if freed < LEAST_TOKENS:
        return before
    if idle_seconds > cache.seconds:
        return most
    left = max(now.tokens - now.removed(most), 0)
    cost = left * (cache.write - cache.read) + freed * READ_AGAIN * cache.write
    since_last = now.model_calls * (1 - before.calls / (len(now.calls) or 1))
    calls_to_come = min(since_last * CALLS_TO_COME, MOST_CALLS_TO_COME)
    return most if freed * cache.read * calls_to_come > cost else before
