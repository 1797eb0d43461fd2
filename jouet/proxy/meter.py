"""Read the token counts out of an answer as it passes."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Struct

MAX_EVENT_BYTES = 8 << 20


class Details(Struct):
    cached_tokens: int | None = None


class Usage(Struct):
    input_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    input_tokens_details: Details | None = None


class AppliedEdit(Struct):
    cleared_input_tokens: int = 0
    cleared_tool_uses: int = 0
    cleared_thinking_turns: int = 0


class Management(Struct):
    applied_edits: list[AppliedEdit] = []


class Event(Struct):
    """An event of either vendor's stream, or a whole answer."""

    usage: Usage | None = None
    message: Event | None = None
    response: Event | None = None
    context_management: Management | list[msgspec.Raw] | None = None


class Reading(NamedTuple):
    input: int = 0
    """All of it, cached or not."""
    cache_read: int = 0
    applied: list[AppliedEdit] | None = None
    """None if the answer didn't speak of edits."""


EVENT = msgspec.json.Decoder(Event)


class Meter:
    def __init__(self, *, is_stream: bool) -> None:
        self._is_stream = is_stream
        self._pending = bytearray()
        self._reading = Reading()

    def feed(self, chunk: bytes) -> None:
        if len(self._pending) > MAX_EVENT_BYTES:
            self._pending.clear()
        self._pending += chunk
        if self._is_stream and b"\n" in chunk:
            *lines, self._pending = self._pending.split(b"\n")
            for line in lines:
                self._take(line.removeprefix(b"data:"))

    def reading(self) -> Reading:
        self._take(self._pending.removeprefix(b"data:"))
        return self._reading

    def _take(self, text: bytearray) -> None:
        if b'"usage"' not in text and b'"applied_edits"' not in text:
            return
        with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
            event = EVENT.decode(text)
            event = event.message or event.response or event
            if isinstance(managed := event.context_management, Management):
                self._reading = self._reading._replace(applied=managed.applied_edits)
            if (used := event.usage) and used.input_tokens is not None:
                # Anthropic counts cached tokens apart from the input, and OpenAI within it.
                apart = used.cache_read_input_tokens or 0
                whole = used.input_tokens + apart + (used.cache_creation_input_tokens or 0)
                within = (used.input_tokens_details or Details()).cached_tokens or 0
                if whole >= self._reading.input:
                    self._reading = self._reading._replace(input=whole, cache_read=apart + within)
