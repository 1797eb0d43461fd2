"""Add jouet's hooks to one agent's settings file, and take them out."""

from __future__ import annotations

from jouet.agents.settings import Handler
from jouet.base.documents import Json
from jouet.edits.json_text import BLANK
from jouet.setup.jsonfile import JsonFile

Wanted = dict[str, Json]
"""The entry that each event should have."""


class Entries(JsonFile):
    def handlers(self) -> list[Handler]:
        return self.agent.handlers(self.json.data)

    def ours(self) -> list[Handler]:
        return [handler for handler in self.handlers() if handler.ours]

    def install(self, wanted: Wanted) -> str:
        """The text with one entry of ours for each event, where an older one was if possible."""
        if not self.ours():
            self._forget()
            self.marks.shared = bool(self.handlers())
            self.marks.blank = None if self.original.strip(BLANK) else self.original
        for name, value in self.agent.about.required_fields.items():
            if name not in self.json.data:
                self._append((), value, name)
                self.marks.added.append(name)
        for event, entry in wanted.items():
            self.place(event, entry)
        self.marks.written = {event: self.fields_of(event, wanted[event]) for event in wanted}
        for handler in reversed(self.ours()):
            if handler.event not in wanted:
                self._remove(handler.at)
        return self.json.text

    def uninstall(self) -> str:
        if not self.ours():
            return self.original
        for handler in reversed(self.ours()):
            self._remove(handler.at)
        # Hooks that someone has added since may need the fields that we added.
        if self.marks.shared or not self.handlers():
            for name in set(self.marks.added) & set(self.json.data):
                self._remove((name,))
        blank = self.marks.blank
        self._forget()
        return blank if blank is not None and self.json.text.strip() == "{}" else self.json.text

    def _forget(self) -> None:
        self.marks.blank, self.marks.shared = None, False
        self.marks.added, self.marks.padding = [], {}
        self.marks.written, self.marks.since = {}, 0

    def fields_of(self, event: str, entry: Json) -> Json:
        return next(self.agent.unpack(event, 0, entry)).fields

    def set_fields(self, handler: Handler, fields: Json) -> None:
        """Where only values change, the layout and comments between them stay."""
        if fields.keys() != handler.fields.keys():
            self.json.put(handler.at, fields)
            return
        for key, value in fields.items():
            if handler.fields[key] != value:
                self.json.put((*handler.at, key), value)

    def place(self, event: str, entry: Json) -> None:
        self._expect(("hooks",), dict, "an object")
        self._expect(("hooks", event), list, "a list")
        mine = [handler for handler in self.ours() if handler.event == event]
        (fresh,) = self.agent.unpack(event, 0, entry)
        kept = next((handler for handler in mine if handler.matcher == fresh.matcher), None)
        if kept:
            longer = {"timeout": kept.timeout} if kept.timeout > fresh.timeout else {}
            self.set_fields(kept, fresh.fields | longer)
        elif "hooks" not in self.json.data:
            self._append((), {event: [entry]}, "hooks")
        elif event not in self.json.data["hooks"]:
            self._append(("hooks",), [entry], event)
        else:
            self._append(("hooks", event), entry)
        for handler in reversed(mine):
            if handler is not kept:
                self._remove(handler.at)
