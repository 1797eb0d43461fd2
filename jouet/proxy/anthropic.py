"""Ask Anthropic's API to clear a conversation. The messages go on byte for byte.

The API is told how many of the latest calls and turns to keep. Those numbers grow with the
conversation, so that what is cleared stays the same from one request to the next.
"""

from __future__ import annotations

from typing import Any

import msgspec
from msgspec import Raw, Struct
from multidict import CIMultiDict

from jouet.agents.claude.prompt_parts import SIGNATURE_PER_TOKEN
from jouet.agents.routes import Route
from jouet.context.clearing.policy import Choices, Cleared
from jouet.proxy.outline import NOTHING, Call, Outline, size_of

BETA = "context-management-2025-06-27"
TOOL_USES, THINKING = "clear_tool_uses_20250919", "clear_thinking_20251015"


class CacheControl(Struct, gc=False):
    ttl: str = "5m"


class Block(Struct, gc=False):
    type: str
    id: str = ""
    name: str = ""
    tool_use_id: str = ""
    input: Raw = NOTHING
    content: Raw = NOTHING
    text: Raw = NOTHING
    signature: Raw = NOTHING
    cache_control: CacheControl | None = None


class Message(Struct, gc=False):
    role: str
    content: str | list[Block]


class Management(Struct, forbid_unknown_fields=True):
    edits: list[dict[str, Any]] = []


MESSAGES = msgspec.json.Decoder(list[Message])


class Request:
    """A call of the Messages API. One of any other shape raises `ValueError`."""

    REFUSAL_WORDS: tuple[bytes, ...] = (
        *(b"context_management", b"context-management", b"anthropic-beta"),
        *(b"clear_tool_uses", b"clear_thinking"),
    )
    IS_CLEARED_BY_API = True

    def __init__(self, fields: dict[str, Raw], route: Route) -> None:
        self.fields = fields
        managed = fields.get("context_management", b"{}")
        self.edits = msgspec.json.decode(managed, type=Management).edits
        if any(str(edit.get("type")).startswith("clear_tool_uses") for edit in self.edits):
            raise ValueError("the agent clears its tool calls itself")
        self.outline = Outline()
        self.route = route
        self._calls: dict[str, Call] = {}
        for message in MESSAGES.decode(fields.get("messages", NOTHING)):
            self._take(message)
        # Unless it is told to keep all thinking, the API may drop the earlier turns' by itself.
        if {"type": THINKING, "keep": "all"} not in self.edits:
            self.outline.turns.clear()

    def cleared(self, cleared: Cleared, choices: Choices, headers: CIMultiDict[str]) -> bytes:
        edits, outline = list(self.edits), self.outline
        if cleared.turns and outline.turns:
            keep = {"type": "thinking_turns", "value": max(len(outline.turns) - cleared.turns, 1)}
            edits = [
                edit | {"keep": keep} if edit.get("type") == THINKING else edit for edit in edits
            ]
        if cleared.calls:
            edit = {
                "type": TOOL_USES,
                "trigger": {"type": "tool_uses", "value": 1},
                "keep": {"type": "tool_uses", "value": len(outline.calls) - cleared.calls},
                "clear_tool_inputs": choices.inputs,
            }
            kept = sorted({call.name for call in outline.calls if call.is_kept})
            edits.append(edit | {"exclude_tools": kept} if kept else edit)
        betas = headers.getall("anthropic-beta", [])
        if not any(BETA in listed for listed in betas):
            headers["anthropic-beta"] = ",".join([*betas, BETA])
        return msgspec.json.encode({**self.fields, "context_management": {"edits": edits}})

    def _take(self, message: Message) -> None:
        outline, blocks = self.outline, message.content
        if isinstance(blocks, str):
            outline.characters += len(blocks)
            blocks = []
        outline.model_calls += message.role == "assistant"
        if message.role == "user" and not any(block.tool_use_id for block in blocks):
            outline.start_turn()
        for block in blocks:
            result = size_of(block.content)
            outline.characters += len(block.text) + len(block.input) + result
            if block.cache_control:
                outline.cached_for_an_hour = block.cache_control.ttl == "1h"
            if block.type == "tool_use":
                is_kept = self.route.keeps(block.name, "")
                self._calls[block.id] = Call(block.id, block.name, is_kept, len(block.input))
                outline.calls.append(self._calls[block.id])
            elif block.type in ("thinking", "redacted_thinking"):
                outline.add_thinking(round(len(block.signature) / SIGNATURE_PER_TOKEN))
            elif call := self._calls.get(block.tool_use_id):
                call.result = result
