"""Add jouet's hooks to one agent's settings file, and take them out."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.settings import AgentSettings, Handler
from jouet.base.documents import Json
from jouet.edits.json_text import BLANK, JsonSettings
from jouet.edits.toml_lists import TomlLists
from jouet.setup.created_files import Marks

Wanted = dict[str, Json]
"""The entry that each event should have."""


class Entries:
    def __init__(self, agent: AgentSettings, path: Path, text: str, marks: Marks) -> None:
        self.agent, self.path, self.original, self.marks = agent, path, text, marks
        self.file: JsonSettings | TomlLists = (
            TomlLists(text, path)
            if path.suffix == ".toml"
            else JsonSettings(text, path, marks.padding, comments=agent.about.allows_comments)
        )

    def handlers(self) -> list[Handler]:
        return self.agent.handlers(self.file.data)

    def ours(self) -> list[Handler]:
        return [handler for handler in self.handlers() if handler.ours]

    def install(self, wanted: Wanted) -> str:
        """The text with one entry of ours for each event, where an older one was if possible."""
        if not self.ours():
            self._forget()
            self.marks.shared = bool(self.handlers())
            self.marks.blank = None if self.original.strip(BLANK) else self.original
        for name, value in self.agent.about.required_fields.items():
            if name not in self.file.data:
                self.file.set((name,), value)
                self.marks.added.append(name)
        for event, entry in wanted.items():
            self.place(event, entry)
        self.marks.written = {event: self.fields_of(event, wanted[event]) for event in wanted}
        for handler in reversed(self.ours()):
            if handler.event not in wanted:
                self.file.take_out(handler.at)
        return self.file.text

    def uninstall(self) -> str:
        if not self.ours():
            return self.original
        for handler in reversed(self.ours()):
            self.file.take_out(handler.at)
        # Hooks that someone has added since may need the fields that we added.
        if self.marks.shared or not self.handlers():
            for name in set(self.marks.added) & set(self.file.data):
                self.file.take_out((name,))
        blank = self.marks.blank
        self._forget()
        return blank if blank is not None and self.file.text.strip() == "{}" else self.file.text

    def _forget(self) -> None:
        self.marks.blank, self.marks.shared = None, False
        required = self.agent.about.required_fields
        self.marks.added = [name for name in self.marks.added if name not in required]
        self.marks.padding.clear()
        self.marks.written, self.marks.since = {}, 0

    def fields_of(self, event: str, entry: Json) -> Json:
        return next(self.agent.unpack(event, 0, entry)).fields

    def set_fields(self, handler: Handler, fields: Json) -> None:
        """Where only values change, the layout and comments between them stay."""
        if fields.keys() != handler.fields.keys():
            self.file.put(handler.at, fields)
            return
        for key, value in fields.items():
            if handler.fields[key] != value:
                self.file.put((*handler.at, key), value)

    def place(self, event: str, entry: Json) -> None:
        keys = self.agent.list_keys(event, self.path)
        if keys[:-1]:
            self.file.expect(keys[:-1], dict)
        self.file.expect(keys, list)
        mine = [handler for handler in self.ours() if handler.event == event]
        (fresh,) = self.agent.unpack(event, 0, entry)
        kept = next((handler for handler in mine if handler.matcher == fresh.matcher), None)
        if kept:
            longer = {"timeout": kept.timeout} if kept.timeout > fresh.timeout else {}
            self.set_fields(kept, fresh.fields | longer)
        else:
            self.file.set(keys, entry, listed=True)
        for handler in reversed(mine):
            if handler is not kept:
                self.file.take_out(handler.at)
