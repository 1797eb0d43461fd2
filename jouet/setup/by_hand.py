"""Tell the user what to change in a settings file that setup can't write."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomlkit

from jouet.base.documents import split_bom
from jouet.base.text import unicode
from jouet.edits import toml_text
from jouet.edits.json_text import JsonText
from jouet.setup.plan import Change


@dataclass(frozen=True, slots=True)
class ByHand:
    agent: str
    path: str
    summary: str
    add: str
    remove: str
    """These two hold only the entries that differ, in the file's own format."""

    def __str__(self) -> str:
        lines = [f"{self.agent}: {self.path} is read-only. Change it yourself: {self.summary}."]
        lines += ["Take out:", self.remove] if self.remove else []
        lines += ["Add, keeping what is there:", self.add] if self.add else []
        return "\n".join(lines)


def describe(changes: Sequence[Change]) -> list[ByHand]:
    """Give one instruction for each file, however many changes it was to get."""
    found = []
    for path in dict.fromkeys(change.path for change in changes):
        own = [change for change in changes if change.path == path]
        old, new = own[0].old, own[-1].new
        summary = ", and ".join(change.summary for change in own)
        add, remove = _only_in(new, old, path), _only_in(old, new, path)
        found.append(ByHand(own[0].agent, unicode(path), summary, add, remove))
    return found


def _only_in(text: str | None, other: str | None, path: Path) -> str:
    text, other = (split_bom(each or "")[1] for each in (text, other))
    if path.suffix == ".toml":
        extra = _difference(toml_text.parse(text, path), toml_text.parse(other, path))
        return tomlkit.dumps(extra).strip()
    if path.suffix == ".json":
        data = (JsonText(each.strip() or "{}", path, comments=True).data for each in (text, other))
        extra = _difference(*data)
        return json.dumps(extra, indent=2) if extra else ""
    others = set(other.splitlines()) - {""}
    return "\n".join(line for line in text.splitlines() if line not in others).strip()


def _difference(value: Any, other: Any) -> Any:
    if isinstance(value, list) and isinstance(other, list):
        return [item for item in value if item not in other]
    if not (isinstance(value, dict) and isinstance(other, dict)):
        return value
    changed = (key for key in value if value[key] != other.get(key))
    extra = {key: _difference(value[key], other.get(key)) for key in changed}
    return {key: part for key, part in extra.items() if part not in ({}, [])}
