"""Add and remove entries of YAML in place, so that comments and layout stay as they were.

ruamel.yaml says where each node is. Writing the document out again would change its layout.
"""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from jouet.base.documents import newline_of
from jouet.base.errors import Precondition

Keys = tuple[str | int, ...]

MARK = "  # jouet"  # On the keys that setup added, unlike those that were empty before.
LINE = re.compile(r"^( *)([^\r\n]*)", re.MULTILINE)


class Tangled(Exception):
    """The edit would change something else too, as it does where an anchor shares a node."""


class YamlText:
    def __init__(self, text: str, path: Path) -> None:
        self.path = path
        self.text = text
        self.data, self.root = self._parse(text)
        if not isinstance(self.data, dict):
            raise Precondition(f"{path}:{self.root.start_mark.line + 1}: expected a mapping")

    def get(self, keys: Keys, kind: type) -> Any:
        """The mapping or list at `keys`, or an empty one."""
        if not keys:
            return self.data
        value = self.get(keys[:-1], dict).get(keys[-1])
        if value is not None and not isinstance(value, kind):
            line = self._walk(keys)[-1][0].start_mark.line + 1
            expected = "a list" if kind is list else "a mapping"
            raise Precondition(f"{self.path}:{line}: {keys[-1]} must be {expected}")
        return value or kind()

    def add(self, key: str, name: str, value: Any) -> None:
        """Add one line to the mapping at a top-level key. `remove` gives the same bytes back."""
        expected = self.data | {key: self.get((key,), dict) | {name: value}}
        entry, newline = f"{name}: {json.dumps(value, ensure_ascii=False)}", newline_of(self.text)
        _, *found = self._walk((key,))
        if not found:
            at = len(re.sub(r"\r?\n\Z", "", self.text))
            new = f"{newline if at else ''}{key}:{MARK}{newline}  {entry}"
        elif getattr(box := found[0][1], "flow_style", False):
            at, new = box.start_mark.index + 1, entry + (", " if box.value else "")
        else:
            at = next(LINE.finditer(self.text, self._line(found[0][0].start_mark.index))).end()
            column = box.start_mark.column if _entries(box) else 2
            new = f"{newline}{' ' * column}{entry}"
        self._splice(at, at, new, expected)

    def remove(self, keys: Keys) -> None:
        """Take out an entry, and then each key that we added only to hold it."""
        trail = self._walk(keys)
        if len(trail) <= len(keys):
            raise Tangled
        while len(keys) > 1 and len(trail[-2][1].value) == 1 and self._is_ours(trail[-2][0]):
            keys, trail = keys[:-1], trail[:-1]
        (key, node), box = trail[-1], trail[-2][1]
        if box.flow_style:
            start, end = (key or node).start_mark.index, node.end_mark.index
            rest = re.sub(r"^\s*, ?", "", self.text[end:])
            end = len(self.text) - len(rest)
        else:
            first = self._start(box, key, node)
            end = self._end(first, first - self._line(first))
            start = len(re.sub(r"\r?\n\Z", "", self.text[: self._line(first)]))
        self._splice(start, end, "", _removed(self.data, keys, bool(box.flow_style)))

    def _parse(self, text: str) -> tuple[Any, Any]:
        try:
            # A last line without its break must mean the same once something follows it.
            data = YAML(typ="safe", pure=True).load(text if text.endswith("\n") else text + "\n")
            return {} if data is None else data, YAML(typ="safe", pure=True).compose(text)
        except (YAMLError, ValueError, RecursionError) as error:
            mark = getattr(error, "problem_mark", None)
            line = mark.line if mark else text.count("\n", 0, getattr(error, "position", 0))
            problem = getattr(error, "problem", None) or str(error).partition("\n")[0]
            message = f"{self.path}:{line + 1}: not valid YAML: {problem}"
            raise Precondition(message, hint="correct it and run this again") from error

    def _splice(self, start: int, end: int, new: str, expected: Any) -> None:
        text = self.text[:start] + new + self.text[end:]
        try:
            data, root = self._parse(text)
        except Precondition as error:
            raise Tangled from error
        if data != (expected or {}):
            raise Tangled
        self.text, self.data, self.root = text, data, root

    def _walk(self, keys: Keys) -> list[tuple[Any, Any]]:
        """The key and value nodes from the root down, as far as `keys` exist."""
        trail: list[tuple[Any, Any]] = [(None, self.root)]
        for name in keys:
            entries = enumerate(_entries(trail[-1][1]))
            found = {key.value if key else index: (key, node) for index, (key, node) in entries}
            if name not in found:
                break
            trail.append(found[name])
        return trail

    def _is_ours(self, key: Any) -> bool:
        """Between brackets setup wrote JSON, whose quotes stand for the mark."""
        return key.style == '"' or self.text.startswith(f":{MARK}", key.end_mark.index)

    def _start(self, box: Any, key: Any, node: Any) -> int:
        """Where an entry's key or dash is."""
        if key:
            return int(key.start_mark.index)
        return self.text.rfind("-", box.start_mark.index, node.start_mark.index)

    def _line(self, at: int) -> int:
        return self.text.rfind("\n", 0, at) + 1

    def _end(self, start: int, column: int) -> int:
        """The end of the last line of the entry that begins at `start`, in that column."""
        first, *lines = LINE.finditer(self.text, self._line(start))
        end, is_key = first.end(), not first[2].startswith("-")
        for line in lines:
            indent, content = len(line[1]), line[2]
            item = is_key and indent == column and re.match(r"-( |$)", content)
            if content and (indent > column or item):
                end = line.end()
            elif content and not content.startswith("#"):
                break
        return end


def _entries(box: Any) -> list[tuple[Any, Any]]:
    if box is None or isinstance(box, ScalarNode):
        return []
    return box.value if isinstance(box, MappingNode) else [(None, node) for node in box.value]


def _removed(data: Any, keys: Keys, bracketed: bool) -> Any:
    data = data.copy()
    if keys[1:]:
        data[keys[0]] = _removed(data[keys[0]], keys[1:], bracketed)
    else:
        del data[keys[0]]
    return data if data or bracketed else None
