"""Cursor keeps hooks in a versioned file of their own, with no groups."""

from __future__ import annotations

from collections.abc import Iterator
from typing import ClassVar

from jouet.agents.wiring import Handler, Hook, Json, Wiring


class Cursor(Wiring):
    name = "cursor"
    title = "Cursor"
    programs = ("cursor", "cursor-agent")
    file_name = "hooks.json"
    required: ClassVar[Json] = {"version": 1}

    def entry(self, hook: Hook, command: str) -> Json:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {"command": command, "timeout": hook.timeout} | matcher

    def unpack(self, event: str, index: int, entry: Json) -> Iterator[Handler]:
        yield Handler(event, ("hooks", event, index), entry, entry.get("matcher"))


WIRING = Cursor
