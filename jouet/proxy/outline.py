"""Describe a request by its sizes alone, in terms that fit both vendors' formats."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, field

import msgspec
from msgspec import Raw, Struct

from jouet.context.clearing import policy
from jouet.context.clearing.policy import Choices, Conversation

NOTHING = Raw(b"")
PICTURE_CHARACTERS = 4000
"""A picture or a document costs far fewer tokens than its encoding would as text."""


class Part(Struct, gc=False):
    text: Raw = NOTHING


PARTS = msgspec.json.Decoder(list[Part])


@dataclass(slots=True)
class Call:
    """A tool call, with the characters of its input and of its result."""

    id: str
    name: str
    is_kept: bool
    given: int
    result: int = 0


@dataclass(slots=True)
class Outline:
    calls: list[Call] = field(default_factory=list)
    turns: list[int] = field(default_factory=list)
    """The tokens of thinking in each turn that has any."""
    characters: int = 0
    """Of the messages, without their thinking."""
    model_calls: int = 0
    cached_for_an_hour: bool = False
    turn_has_thinking: bool = False

    def start_turn(self) -> None:
        self.turn_has_thinking = False

    def add_thinking(self, tokens: int) -> None:
        if not self.turn_has_thinking:
            self.turns.append(0)
        self.turns[-1] += tokens
        self.turn_has_thinking = True

    def in_tokens(self, per_character: float, choices: Choices) -> Conversation:
        calls = [
            policy.removable(call.result * per_character, call.given * per_character, choices)
            * (not call.is_kept)
            for call in self.calls
        ]
        whole = round(self.characters * per_character) + sum(self.turns)
        return Conversation(calls, self.turns if choices.thinking else [], whole, self.model_calls)


def size_of(content: Raw) -> int:
    """Return the characters of a text, or of a list of texts and pictures."""
    if len(content) > PICTURE_CHARACTERS and memoryview(content)[0] == ord("["):
        with suppress(msgspec.DecodeError):
            return sum(len(part.text) or PICTURE_CHARACTERS for part in PARTS.decode(content))
    return len(content)
