"""Our MCP server's entry in one agent's list of servers, be that JSON or TOML."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.wiring import Json, ServerList, Wiring, dig
from jouet.setup.footprint import Marks
from jouet.setup.jsonfile import JsonFile, name_of
from jouet.splice import tomltext
from jouet.splice.jsontext import BLANK

NAME = "jouet"


def read(agent: Wiring, place: ServerList, text: str, marks: Marks) -> InJson | InToml:
    if place.path.suffix == ".toml":
        return InToml(place, text)
    return InJson(agent, place, text, marks)


def is_ours(entry: object) -> bool:
    """Whether it starts any install of jouet. Someone else's server may have our name."""
    arguments = dig(entry, "args")
    words = [dig(entry, "command"), *arguments] if isinstance(arguments, list) else []
    return [Path(str(word)).name for word in words[-2:]] == [NAME, "mcp"]


class InToml:
    def __init__(self, place: ServerList, text: str) -> None:
        self.path, self.keys, self.text = place.path, (*place.keys, NAME), text
        self.entry = dig(tomltext.parse(text, self.path), *self.keys)

    def put(self, entry: Json) -> str:
        return tomltext.edit(self.text, self.path, {self.keys: entry})

    def remove(self) -> str:
        return tomltext.edit(self.text, self.path, {self.keys: None})


class InJson(JsonFile):
    def __init__(self, agent: Wiring, place: ServerList, text: str, marks: Marks) -> None:
        super().__init__(agent, place.path, text, marks)
        self.keys = (*place.keys, NAME)
        self.entry = dig(self.json.data, *self.keys)

    def put(self, entry: Json) -> str:
        if not self.original.strip(BLANK):
            self.marks.blank = self.original
        for depth, key in enumerate(self.keys):
            box, value = self.keys[:depth], entry
            if key not in self.json.get(box):
                for inner in reversed(self.keys[depth + 1 :]):
                    value = {inner: value}
                self._append(box, value, key)
                return self.json.text
            self._expect((*box, key), dict, "an object")
        self.json.put(self.keys, entry)
        return self.json.text

    def remove(self) -> str:
        self._remove(self.keys)
        for box in (self.keys[:depth] for depth in range(len(self.keys))):
            if not dig(self.json.data, *box):
                self.marks.padding.pop(name_of(box), None)
        if self.marks.blank is None or self.json.text.strip() != "{}":
            return self.json.text
        blank, self.marks.blank = self.marks.blank, None
        return blank
