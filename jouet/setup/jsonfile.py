"""Adding to a JSON settings file in such a way that removing gives the same bytes back."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.settings import AgentSettings
from jouet.base.documents import dig
from jouet.base.errors import Precondition
from jouet.edits.json_text import BLANK, JsonText, Keys
from jouet.setup.created_files import Marks


class JsonFile:
    def __init__(self, agent: AgentSettings, path: Path, text: str, marks: Marks) -> None:
        self.agent = agent
        self.path = path
        self.original = text
        self.marks = marks
        source = text if text.strip(BLANK) else "{}\n"
        self.json = JsonText(source, path, comments=agent.about.allows_comments)

    def _expect(self, keys: tuple[str, ...], kind: type, described: str) -> None:
        parent = dig(self.json.data, *keys[:-1]) or {}
        if not isinstance(parent.get(keys[-1], kind()), kind):
            line = JsonText(self.original, self.path, comments=self.json.comments).line(keys)
            raise Precondition(f"{self.path}:{line}: {'.'.join(keys)} must be {described}")

    def _append(self, keys: Keys, value: object, name: str | None = None) -> None:
        if not self.json.get(keys):
            self.marks.padding[name_of(keys)] = self.json.padding(keys)
        self.json.append(keys, value, name)

    def _remove(self, keys: Keys) -> None:
        """Remove an item, and then each container that was there only to hold it."""
        self.json.remove(keys)
        box = keys[:-1]
        if self.json.get(box):
            return
        if name_of(box) in self.marks.padding:
            self.json.pad(box, self.marks.padding[name_of(box)])
        elif box and self.json.is_bare(box):
            in_group = len(box) > 1 and isinstance(box[-2], int)
            self._remove(box[:-1] if in_group else box)


def name_of(keys: Keys) -> str:
    return "/".join(map(str, keys))
