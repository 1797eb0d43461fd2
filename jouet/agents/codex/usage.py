"""Codex's running count of tokens, turned into what each request used."""

from __future__ import annotations

from msgspec.structs import astuple

from jouet.agents.codex.records import Counts, Usage
from jouet.agents.transcript import Tokens


class Meter:
    def __init__(self) -> None:
        self.total: Tokens | None = None
        self.reports_cache = True

    def added(self, counts: Counts) -> Tokens | None:
        """None for a count that only repeats the one before it."""
        total, last = counts.total_token_usage, counts.last_token_usage
        usage = last or total
        if usage is None:
            return None
        self.reports_cache = usage.cached_input_tokens is not None
        added = _tokens(usage)
        if total:
            before, self.total = self.total, _tokens(total)
            if before:
                pairs = zip(astuple(self.total), astuple(before), strict=True)
                growth = [now - then for now, then in pairs]
                # A count that has fallen was started again, and then only `last` can be believed.
                added = Tokens(*growth) if min(growth) >= 0 else added
        return added if added.total else None


def _tokens(usage: Usage) -> Tokens:
    read, written = usage.cached_input_tokens or 0, usage.cache_write_input_tokens
    return Tokens(max(usage.input_tokens - read - written, 0), read, written, usage.output_tokens)
