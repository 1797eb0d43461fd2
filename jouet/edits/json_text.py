"""Edit JSON in place, so that comments and layout stay as they were."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

from jouet.base.documents import dig, newline_of
from jouet.base.errors import Precondition

Keys = tuple[str | int, ...]

BLANK = " \t\r\n"
STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*+"?|//[^\r\n]*|/\*(?s:.*?)(?:\*/|\Z)')
PUNCTUATION = re.compile(r"[ \t\r\n,:]*")
INDENT = re.compile(r"[ \t]*")
LINE_END = re.compile(r"[ \t]*[\r\n]")


class Item(NamedTuple):
    """A member of an object, from its key on, or an element of an array."""

    key: str | int
    start: int
    value: int
    end: int


class JsonText:
    def __init__(self, text: str, path: Path, *, comments: bool = False) -> None:
        self.comments = comments
        self.newline = newline_of(text)
        indented = re.search(r'^([ \t]+)"', text, re.MULTILINE)
        self.step = indented[1] if indented else "  "
        try:
            self._load(text)
        except json.JSONDecodeError as error:
            problem = f"{path}:{error.lineno}: not valid JSON: {error.msg}"
            raise Precondition(problem, hint="correct it and run this again") from error
        except (RecursionError, ValueError) as error:
            raise Precondition(f"{path}: not valid JSON: {error}") from error
        if not isinstance(self.data, dict):
            raise Precondition(f"{path}:{self.line(())}: settings must be a JSON object")

    def get(self, keys: Keys) -> Any:
        value = self.data
        for key in keys:
            value = value[key]
        return value

    def line(self, keys: Keys) -> int:
        return self.text.count("\n", 0, self._find(keys).value) + 1

    def is_bare(self, keys: Keys) -> bool:
        """Whether a container holds nothing, not even a comment."""
        box = self._find(keys)
        return not self.text[box.value + 1 : box.end - 1].strip(BLANK)

    def padding(self, keys: Keys) -> str:
        """The whitespace before a container's closing bracket."""
        close = self._find(keys).end - 1
        return self.text[self._back(close) : close]

    def pad(self, keys: Keys, padding: str) -> None:
        close = self._find(keys).end - 1
        if "\n" in padding or not self._commented(self._back(close)):
            self._splice((self._back(close), close, padding))

    def append(self, keys: Keys, value: object, name: str | None = None) -> None:
        """Add to the end of a container, laid out as its last item is."""
        box = self._find(keys)
        items, close = self._items(box), box.end - 1
        at = self._back(close)
        label = f"{json.dumps(name)}: " if name else ""
        if not items:
            outer = self._indent(box.start)
            inner = outer + self.step
            tail = "" if "\n" in self.text[at:close] else self.newline + outer
            text = self.newline + inner + label + self._render(value, inner) + tail
            self._splice((at, close if tail else at, text))
            return
        last = items[-1]
        if "\n" in self.text[self._back(last.start) : last.start] or self._commented(at):
            inner = self._indent(last.start)
            text = self.newline + inner + label + self._render(value, inner)
        else:
            text = " " + label + json.dumps(value)
        self._splice((last.end, last.end, ","), (at, at, text))

    def put(self, keys: Keys, value: object) -> None:
        item = self._find(keys)
        self._splice((item.value, item.end, self._render(value, self._indent(item.start))))

    def remove(self, keys: Keys) -> None:
        """Take out an item and its comma. This undoes `append`, but for an empty box's padding."""
        items, item = self._items(self._find(keys[:-1])), self._find(keys)
        start = self._back(item.start)
        cuts = []
        if len(items) > 1:
            comma = self.bare.index(",", items[-2].end if item == items[-1] else item.end)
            cuts.append((comma, comma + 1, ""))
        after = item.end + (self.bare[item.end] == ",")
        if self._commented(start) and not LINE_END.match(self.text, after):
            start = item.start  # Without the line break, the comment would swallow what follows.
        self._splice(*sorted([*cuts, (start, item.end, "")]))

    def _load(self, text: str) -> None:
        self.text = self.bare = text
        self.line_comments: list[tuple[int, int]] = []
        if self.comments:
            self.bare = STRING_OR_COMMENT.sub(self._blank, text)
        self.data = json.loads(self.bare)

    def _blank(self, match: re.Match[str]) -> str:
        """Spaces in place of a comment, so that offsets and line numbers still hold."""
        if match[0].startswith("//"):
            self.line_comments.append(match.span())
        elif not (match[0].startswith("/*") and match[0].endswith("*/")):
            return match[0]
        return re.sub(r"[^\n]", " ", match[0])

    def _splice(self, *edits: tuple[int, int, str]) -> None:
        text = self.text
        for start, end, new in reversed(edits):
            text = text[:start] + new + text[end:]
        self._load(text)

    def _find(self, keys: Keys) -> Item:
        start = self._skip(0)
        found = Item("", start, start, len(self.bare.rstrip(BLANK)))
        for key in keys:
            # Of two members with one name, the agents read the last.
            found = {item.key: item for item in self._items(found)}[key]
        return found

    def _items(self, box: Item) -> list[Item]:
        decode = json.JSONDecoder().raw_decode
        items: list[Item] = []
        end = box.value + 1
        while (start := self._skip(end)) < box.end - 1:
            named = self.bare[box.value] == "{"
            key, end = decode(self.bare, start) if named else (len(items), start)
            value = self._skip(end)
            _, end = decode(self.bare, value)
            items.append(Item(key, start, value, end))
        return items

    def _skip(self, at: int) -> int:
        gap = PUNCTUATION.match(self.bare, at)
        return gap.end() if gap else at

    def _back(self, at: int) -> int:
        return len(self.text[:at].rstrip(BLANK))

    def _commented(self, at: int) -> bool:
        return any(start < at <= end for start, end in self.line_comments)

    def _indent(self, at: int) -> str:
        margin = INDENT.match(self.text, self.text.rfind("\n", 0, at) + 1)
        return margin[0] if margin else ""

    def _render(self, value: object, indent: str) -> str:
        return json.dumps(value, indent=self.step).replace("\n", self.newline + indent)


class JsonSettings(JsonText):
    """A settings file, changed so that taking out what was added gives the same bytes back.

    `paddings` remembers the whitespace in each container that was empty before it was filled.
    """

    def __init__(self, text: str, path: Path, paddings: dict[str, str], *, comments: bool) -> None:
        super().__init__(text if text.strip(BLANK) else "{}\n", path, comments=comments)
        self.original, self.path, self.paddings = text, path, paddings

    def expect(self, keys: tuple[str, ...], kind: type) -> None:
        """Refuse a file in which this setting is there, but is not a `list` or not a `dict`."""
        parent = dig(self.data, *keys[:-1]) or {}
        if not isinstance(parent.get(keys[-1], kind()), kind):
            line = JsonText(self.original, self.path, comments=self.comments).line(keys)
            described = "a list" if kind is list else "an object"
            raise Precondition(f"{self.path}:{line}: {'.'.join(keys)} must be {described}")

    def set(self, keys: tuple[str, ...], value: object, *, listed: bool = False) -> None:
        """Give a setting this value, or add it to a `listed` one, making any missing parents."""
        for depth, key in enumerate(keys):
            if key not in self.get(keys[:depth]):
                value = [value] if listed else value
                for inner in reversed(keys[depth + 1 :]):
                    value = {inner: value}
                self._add(keys[:depth], value, key)
                return
            if depth < len(keys) - 1:
                self.expect(keys[: depth + 1], dict)
        if listed:
            self.expect(keys, list)
            self._add(keys, value)
        else:
            self.put(keys, value)

    def take_out(self, keys: Keys) -> None:
        """Remove an item, and then each container that was there only to hold it."""
        self.remove(keys)
        box = keys[:-1]
        if self.get(box):
            return
        if name_of(box) in self.paddings:
            self.pad(box, self.paddings[name_of(box)])
        elif box and self.is_bare(box):
            in_group = len(box) > 1 and isinstance(box[-2], int)
            self.take_out(box[:-1] if in_group else box)

    def _add(self, keys: Keys, value: object, name: str | None = None) -> None:
        if not self.get(keys):
            self.paddings[name_of(keys)] = self.padding(keys)
        self.append(keys, value, name)


def name_of(keys: Keys) -> str:
    return "/".join(map(str, keys))
