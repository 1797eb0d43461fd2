"""Read from a transcript's calls which lines an edit wrote, and what is on the to-do list."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from jouet.agents import payload
from jouet.agents.events import Call
from jouet.agents.payload import field, text
from jouet.agents.transcript import ToolCall

LIST_TOOLS = ("TodoWrite", "update_plan", "write_todos", "todo_write")
ITEM_TOOLS = ("TaskCreate", "TaskUpdate")
WORDING = ("content", "step", "description")
CLOSED = ("completed", "cancelled", "deleted")


class Edit(NamedTuple):
    path: str
    lines: list[str]
    whole: bool
    """The call gave the whole file, so some of these lines may have been there before."""


def edits(call: ToolCall) -> Iterator[Edit]:
    """Yield the lines that an edit tool adds, without those that it repeats to find its place."""
    given = _decoded(call)
    parts = [given, *(field(given, "edits", list) or ())]
    kept = Counter(line for part in parts for line in (text(part, "old_string") or "").split("\n"))
    whole = bool(text(given, "content") or text(given, "contents"))
    for written in payload.texts(Call("edit", paths=call.paths, input=given)):
        lines = []
        for line in written.text.split("\n"):
            if kept.get(line):
                kept[line] -= 1
            else:
                lines.append(line)
        if written.paths:
            yield Edit(written.paths[-1], lines, whole)


class TodoList:
    """An agent's own list, which some tools replace whole and others change item by item."""

    def __init__(self) -> None:
        self._wording: dict[str, str] = {}
        self._closed: set[str] = set()
        self._created = 0

    @property
    def open(self) -> list[str]:
        return [words for id, words in self._wording.items() if words and id not in self._closed]

    def follow(self, call: ToolCall) -> None:
        if call.name not in (*LIST_TOOLS, *ITEM_TOOLS):
            return
        given = _decoded(call)
        if call.name == "TaskCreate":
            self._created += 1  # The agent numbers its tasks in the same way.
            self._set(str(self._created), text(given, "subject"), None)
        elif call.name == "TaskUpdate":
            self._set(text(given, "taskId") or "", text(given, "subject"), text(given, "status"))
        elif (items := field(given, "plan", list) or field(given, "todos", list)) is not None:
            if not field(given, "merge", bool):
                self._wording, self._closed = {}, set()
            for place, item in enumerate(items):
                words = next(filter(None, (text(item, name) for name in WORDING)), None)
                self._set(text(item, "id") or f"item {place}", words, text(item, "status"))

    def _set(self, id: str, words: str | None, status: str | None) -> None:
        if words:
            self._wording[id] = words
        if status in CLOSED:
            self._closed.add(id)
        elif status:
            self._closed.discard(id)


def _decoded(call: ToolCall) -> object:
    try:
        return msgspec.json.decode(call.input) if type(call.input) is msgspec.Raw else call.input
    except (ValueError, RecursionError):
        return None
