"""Cursor keeps hooks in a versioned file of their own, with no groups."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar

from jouet.agents.wiring import FOLDER_VARIABLES, Handler, Hook, ServerList, Wiring
from jouet.base.documents import Json


class Cursor(Wiring):
    name = "cursor"
    title = "Cursor"
    program = "cursor-agent"
    editor = "cursor"
    file_name = "hooks.json"
    required: ClassVar[Json] = {"version": 1}

    def servers(self, project: Path | None = None) -> ServerList:
        return ServerList(self.file(project).with_name("mcp.json"))

    def server(self, command: str, *arguments: str) -> Json:
        env = {name: f"${{env:{name}}}" for name in FOLDER_VARIABLES}
        return {"type": "stdio"} | super().server(command, *arguments) | {"env": env}

    def entry(self, hook: Hook, command: str) -> Json:
        matcher = {"matcher": hook.matcher} if hook.matcher else {}
        return {"command": command, "timeout": hook.timeout} | matcher

    def unpack(self, event: str, index: int, entry: Json) -> Iterator[Handler]:
        yield Handler(event, ("hooks", event, index), entry, entry.get("matcher"))


WIRING = Cursor
