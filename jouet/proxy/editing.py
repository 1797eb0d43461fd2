"""Apply the policy to a model call, and record what came of it. A fault changes nothing."""

from __future__ import annotations

import asyncio
import sys
from contextlib import suppress
from typing import NamedTuple

import msgspec
from msgspec import Raw
from multidict import CIMultiDict

from jouet import agents
from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.context import measuring
from jouet.context.clearing import policy, usage
from jouet.context.clearing.policy import Cache, Choices, Cleared
from jouet.context.prices import Prices
from jouet.proxy import anthropic, notes, openai
from jouet.proxy.conversations import History
from jouet.proxy.meter import Reading
from jouet.setup.proxy.state import State, Target

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MAX_EDITED_BYTES = 64 << 20
FIELDS = msgspec.json.Decoder(dict[str, Raw])
FORMATS: dict[str, type[anthropic.Request | openai.Request]] = {
    "messages": anthropic.Request,
    "responses": openai.Request,
}


class Edited(NamedTuple):
    """What was done to a call. It holds nothing of the call's text."""

    refusal_words: tuple[bytes, ...] = ()
    """An error that holds one of these may be about the edit."""
    history: History | None = None
    is_new_clearing: bool = False
    estimated_tokens: int | None = None
    """How many were cleared, where the API doesn't say."""


Change = tuple[Edited, CIMultiDict[str], bytes]


class Editor:
    def __init__(self, caller: Caller) -> None:
        self.caller = caller
        self.prices, self.factors = Prices(caller), measuring.calibration(caller)
        self.refused_by: set[str] = set()
        """The targets whose server has refused an edit. They get no other until a restart."""

    async def edit(
        self, state: State, target: Target, path: str, headers: CIMultiDict[str], body: bytes
    ) -> Change | None:
        """Return the call as it is to be sent, or None to send it as it came."""
        if target.name in self.refused_by:
            return None
        headers = headers.copy()
        try:
            fields = FIELDS.decode(_unpacked(body, headers.pop("Content-Encoding", "identity")))
            if target.notes:
                new = await asyncio.to_thread(notes.added, self.caller, target, fields)
                return (Edited(), headers, new) if new else None
            choices = Choices(state.clear_inputs, state.clear_thinking)
            return self._clear(target, path, fields, headers, choices)
        except (ValueError, RecursionError, zstd.ZstdError, Failed, OSError):
            return None
        except Exception as error:  # Its message might quote the call, so only its kind is logged.
            hook_log.fault(self.caller, target.agent, "proxy", type(error).__name__)
            return None

    def record(self, target: Target, edited: Edited | None, reading: Reading) -> None:
        edited, applied = edited or Edited(), reading.applied or []
        call = usage.Call(
            round(self.caller.clock()),
            target.agent,
            reading.input,
            reading.cache_read,
            cleared=edited.estimated_tokens or 0,
            estimated=edited.estimated_tokens is not None,
            clearing=edited.is_new_clearing,
            refused=target.name in self.refused_by,
        )
        if edited.history and edited.estimated_tokens is None:
            call.cleared = sum(edit.cleared_input_tokens for edit in applied)
            call.unconfirmed = not applied
        with suppress(OSError):
            if edited.history and applied:
                calls = sum(edit.cleared_tool_uses for edit in applied)
                turns = sum(edit.cleared_thinking_turns for edit in applied)
                edited.history.compare(Cleared(calls, turns))
            if target.agent:
                usage.record(self.caller, call)

    def _clear(
        self,
        target: Target,
        path: str,
        fields: dict[str, Raw],
        headers: CIMultiDict[str],
        choices: Choices,
    ) -> Change | None:
        route, kind = agents.get(target.agent).route, FORMATS.get(path.rpartition("/")[2])
        if not (route and kind and (request := kind(fields, route)).outline.calls):
            return None
        outline, model = request.outline, msgspec.json.decode(fields.get("model", b""), type=str)
        history = History(self.caller, [call.id for call in outline.calls])
        history.touch()
        if history.is_unsteady:
            return None
        rate = measuring.tokens_per_character(model, self.factors)
        cache = Cache.of(target.api, self.prices.of(model), outline.cached_for_an_hour)
        before = history.latest.cleared if history.latest else Cleared()
        after = policy.decide(outline.in_tokens(rate, choices), before, cache, history.idle_seconds)
        if after != before:
            history.add(after, choices)
        if not (latest := history.latest):
            return None
        removed = outline.in_tokens(rate, latest.choices).removed(after)
        estimated = None if request.IS_CLEARED_BY_API else removed
        edited = Edited(request.REFUSAL_WORDS, history, after != before, estimated)
        return edited, headers, request.cleared(after, latest.choices, headers)


def _unpacked(body: bytes, encoding: str) -> bytes:
    """Codex compresses its calls for someone who has signed in with ChatGPT."""
    if encoding == "zstd":
        return zstd.ZstdDecompressor().decompress(body, MAX_EDITED_BYTES)
    if encoding != "identity":
        raise ValueError("the encoding is unknown")
    return body
