"""Work out what each model call of a past session would have used behind the proxy.

It starts from the usage that the vendor reported. A clearing is charged for writing all of the
messages to the cache again. An edit of a file whose text was cleared is charged one more model
call, which reads the file. Otherwise the model is assumed to act as it did.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from jouet.agents.context_parts import CHARACTERS_PER_TOKEN
from jouet.agents.transcript import Tokens
from jouet.context.clearing import policy
from jouet.context.clearing.policy import Cache, Choices, Cleared, Conversation
from jouet.context.clearing.trace import ModelCall, ToolUse, Trace
from jouet.context.measuring.measured import Factors, tokens_per_character
from jouet.context.prices import Prices

MOST_FIXED_TOKENS = 15_000
"""The system prompt and the tools stay cached through a clearing. No transcript gives the size."""
READ_CALL_TOKENS = 100
"""What the model writes to ask for a file."""


class Replayed(NamedTuple):
    call: ModelCall
    tokens: Tokens
    """With those of the extra call, if files had to be read again."""
    writes_for_an_hour: bool
    clears: bool
    files_read_again: int


def replay(trace: Trace, choices: Choices, prices: Prices, factors: Factors) -> Iterator[Replayed]:
    calls, context, for_an_hour = trace.calls, None, False
    for before, call, after in zip([None, *calls], calls, [*calls[1:], None], strict=False):
        # A context that halves was compacted or rewound, whether or not the transcript says so.
        if not (context and before) or call.follows_compaction or call.input < before.input / 2:
            context, before = _Context(call, choices), call
        if call.tokens.cache_write:
            for_an_hour = bool(call.cache_write_1h)
        cache = Cache.of(trace.api, prices.of(call.model), for_an_hour)
        clears = context.clear(call, cache, call.at - before.at if before.at else 0)
        tokens = context.usage(call, before, clears)
        again = context.read_again(call)
        if again:
            written = sum(again) + READ_CALL_TOKENS
            tokens += _fresh(call, written) + Tokens(
                cache_read=tokens.total - tokens.output, output=READ_CALL_TOKENS
            )
        context.add(call, after, tokens_per_character(call.model, factors))
        yield Replayed(call, tokens, for_an_hour, clears, len(again))


class _Context:
    """A conversation from its start, or from a compaction."""

    def __init__(self, first: ModelCall, choices: Choices) -> None:
        self.choices = choices
        self.fixed = min(first.input, MOST_FIXED_TOKENS)
        self.calls: list[int] = []
        self.turns: list[int] = []
        self.model_calls = 0
        self.turn_has_thinking = False
        self.cleared = Cleared()
        self.removed = 0
        self.added = 0
        """The tokens of the files that were read again."""
        self.files: dict[int, tuple[int, int]] = {}
        """For each file, the place in `calls` of its latest text, and that text's tokens."""

    def clear(self, call: ModelCall, cache: Cache, idle_seconds: float) -> bool:
        tokens = call.input - self.fixed + self.added
        now = Conversation(self.calls, self.turns, tokens, self.model_calls)
        before, self.cleared = self.cleared, policy.decide(now, self.cleared, cache, idle_seconds)
        self.removed = min(now.removed(self.cleared), max(tokens, 0))
        return self.cleared != before

    def usage(self, call: ModelCall, before: ModelCall, clears: bool) -> Tokens:
        used, gone = call.tokens, self.removed - self.added
        if self.cleared == Cleared():
            return used
        if clears:
            read = min(used.cache_read, self.fixed)
        else:
            # Where the cache missed a share of the messages, it missed that share of these too.
            hit = (used.cache_read - self.fixed) / max(before.input - self.fixed, 1)
            read = max(used.cache_read - round(gone * min(max(hit, 0), 1)), 0)
        rest = max(call.input - gone - read, 0)
        return _fresh(call, rest) + Tokens(cache_read=read, output=used.output)

    def read_again(self, call: ModelCall) -> list[int]:
        """Return the size of each cleared file that this call edits, and carry it from now on."""
        sizes = []
        for file in (file for use in call.uses for file in use.edits if file in self.files):
            place, size = self.files[file]
            if place < self.cleared.calls:
                self.files[file] = len(self.calls), size
                self.calls.append(size)
                self.added += size + READ_CALL_TOKENS
                sizes.append(size)
        return sizes

    def add(self, call: ModelCall, after: ModelCall | None, rate: float) -> None:
        """Take in what the call wrote and got back, but no more than the next input grew by."""
        thinking = call.thinking / CHARACTERS_PER_TOKEN
        estimated = thinking + rate * sum(use.result + use.given for use in call.uses)
        grown = max(after.input - call.input, 0) if after else 0
        scale = min(grown / estimated, 1) if estimated else 0
        self.model_calls += 1
        self.turn_has_thinking &= not call.starts_turn
        if thinking and self.choices.thinking:
            if not self.turn_has_thinking:
                self.turns.append(0)
            self.turns[-1] += round(thinking * scale)
            self.turn_has_thinking = True
        for use in call.uses:
            self._add_use(use, rate * scale)

    def _add_use(self, use: ToolUse, rate: float) -> None:
        size = policy.removable(use.result * rate, use.given * rate, self.choices)
        for file in use.reads:
            self.files[file] = len(self.calls), size // len(use.reads)
        for file in use.edits if self.choices.inputs else ():
            self.files.setdefault(file, (len(self.calls), size // len(use.edits)))
        self.calls.append(0 if use.is_kept else size)


def _fresh(call: ModelCall, tokens: int) -> Tokens:
    """Count tokens that were not read from the cache as the vendor counted them in this call."""
    plain = min(call.tokens.input, tokens) if call.tokens.cache_write else tokens
    return Tokens(input=plain, cache_write=tokens - plain)
