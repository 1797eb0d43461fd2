"""Clear a conversation for OpenAI's Responses API, which has no edit of its own for that.

A cleared item always becomes the same text, and every other item goes on byte for byte.
"""

from __future__ import annotations

import msgspec
from msgspec import Raw, Struct
from multidict import CIMultiDict

from jouet.agents.routes import Route
from jouet.context.clearing.policy import Choices, Cleared
from jouet.proxy.outline import NOTHING, Call, Outline, size_of

NO_RESULT = "[Old output, cleared to save tokens. Make the call again if you need it.]"
NO_INPUT = {"function_call": {"arguments": "{}"}, "custom_tool_call": {"input": "[cleared]"}}
RESULTS = ("function_call_output", "custom_tool_call_output")
SEALED_PER_TOKEN = 5.5
"""Characters of encrypted reasoning. It is in base 64, at about four characters to a token."""
START_OF_INPUT = 500
STORED_ELSEWHERE = ("previous_response_id", "conversation")


class Item(Struct, gc=False):
    type: str = "message"
    role: str = ""
    call_id: str | None = None
    name: str | None = None
    arguments: Raw = NOTHING
    input: Raw = NOTHING
    output: Raw = NOTHING
    content: Raw = NOTHING
    encrypted_content: Raw = NOTHING

    @property
    def is_from_model(self) -> bool:
        return self.role == "assistant" or self.type == "reasoning" or self.type.endswith("_call")


class Reasoning(Struct):
    context: str | None = None


ITEM = msgspec.json.Decoder(Item)
FIELDS = msgspec.json.Decoder(dict[str, Raw])


class Request:
    """A call that holds its whole conversation. One of any other shape raises `ValueError`."""

    REFUSAL_WORDS: tuple[bytes, ...] = (b"reasoning", b"encrypted", b"arguments", b"input[")
    IS_CLEARED_BY_API = False

    def __init__(self, fields: dict[str, Raw], route: Route) -> None:
        if any(bytes(fields.get(name, b"null")) != b"null" for name in STORED_ELSEWHERE):
            raise ValueError("the API holds the start of the conversation")
        self.fields, self.route = fields, route
        self.raw = msgspec.json.decode(fields.get("input", NOTHING), type=list[Raw])
        self.items = list(map(ITEM.decode, self.raw))
        self.outline = Outline()
        self._calls: dict[str | None, Call] = {}
        self._turn_of: list[int | None] = []
        """For each item, the number of its turn, once that turn has thinking."""
        for before, item in zip([Item(), *self.items], self.items, strict=False):
            self.outline.model_calls += item.is_from_model and not before.is_from_model
            self._take(item)
        # Unless it is told to use all reasoning, the API drops the earlier turns' by itself.
        asked = msgspec.json.decode(fields.get("reasoning", b"null"), type=Reasoning | None)
        if not (asked and asked.context == "all_turns"):
            self.outline.turns.clear()

    def cleared(self, cleared: Cleared, choices: Choices, headers: CIMultiDict[str]) -> bytes:
        old = {call.id: call for call in self.outline.calls[: cleared.calls] if not call.is_kept}
        items: list[object] = []
        for raw, item, turn in zip(self.raw, self.items, self._turn_of, strict=True):
            loses_thinking = turn is not None and turn < cleared.turns and item.is_from_model
            if loses_thinking and item.type == "reasoning":
                continue
            changes = _changes(item, old.get(item.call_id or ""), choices)
            if not (changes or loses_thinking):
                items.append(raw)
                continue
            fields = {**FIELDS.decode(raw), **changes}
            if loses_thinking:
                fields.pop("id", None)  # By its id, the API would miss the reasoning before it.
            items.append(fields)
        return msgspec.json.encode({**self.fields, "input": items})

    def _take(self, item: Item) -> None:
        outline, given, result = self.outline, item.arguments or item.input, size_of(item.output)
        outline.characters += size_of(item.content) + len(given) + result
        if item.role == "user":
            outline.start_turn()
        elif item.type == "reasoning":
            outline.add_thinking(round(len(item.encrypted_content) / SEALED_PER_TOKEN))
        elif item.type in NO_INPUT and item.call_id:
            start = bytes(memoryview(given)[:START_OF_INPUT]).decode(errors="replace")
            is_kept = self.route.keeps(item.name or "", start)
            self._calls[item.call_id] = Call(item.call_id, item.name or "", is_kept, len(given))
            outline.calls.append(self._calls[item.call_id])
        elif item.type in RESULTS and (call := self._calls.get(item.call_id)):
            call.result = result
        self._turn_of.append(len(outline.turns) - 1 if outline.turn_has_thinking else None)


def _changes(item: Item, old: Call | None, choices: Choices) -> dict[str, str]:
    """Text that is shorter than its placeholder stays."""
    if old and item.type in RESULTS and len(item.output) > len(NO_RESULT):
        return {"output": NO_RESULT}
    if old and choices.inputs and old.given > len(NO_RESULT):
        return NO_INPUT.get(item.type, {})
    return {}
