"""Define a session as jouet holds it, in a form that doesn't grow with its tool outputs."""

from __future__ import annotations

from pathlib import Path

from msgspec import Struct

from jouet.agents.transcript import (
    Compaction,
    Header,
    Interrupt,
    Prompt,
    Request,
    Result,
    Say,
    Tokens,
    ToolCall,
)


class Use(Struct, gc=False):
    """A call with its result. Only a call that didn't end well keeps much of its output."""

    call: ToolCall
    result: Result | None = None

    @property
    def seconds(self) -> float | None:
        if self.result is None or self.result.seconds is not None:
            return self.result.seconds if self.result else None
        start, end = self.call.at, self.result.at
        return None if start is None or end is None else max(end - start, 0)


class Session(Struct):
    """Each list is in the transcript's order."""

    path: Path
    header: Header
    prompts: list[Prompt]
    interrupts: list[Interrupt]
    says: list[Say]
    compactions: list[Compaction]
    requests: list[Request]
    uses: list[Use]
    lines: int
    ended: float | None
    passed_over: dict[str, int]
    """How many lines were not read, by reason."""

    @property
    def tokens(self) -> Tokens:
        return sum((request.tokens for request in self.requests), Tokens())
