"""Turn a setting in a JSON or TOML file on or off, and leave the rest of the file as it was.

What is kept to undo it holds none of the user's values.
"""

from __future__ import annotations

import json
import re
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jouet.base.documents import BOM, Json, dig, newline_of, split_bom
from jouet.base.errors import Precondition
from jouet.base.records import Record
from jouet.edits.json_text import JsonSettings, Keys, name_of

Splice = tuple[int, int, str]


class Flip(Record, frozen=True, tag="flip"):
    keys: tuple[str, ...]
    value: Any
    listed: bool
    previous: Any = None
    """What a setting that is no list said before, if anything."""
    found_empty: tuple[str, ...] | None = None
    """A container that was there with nothing in it, and so stays when it is empty again."""
    splices: tuple[Splice, ...] = ()
    """The way back, from the end of the text to its start."""

    @property
    def words(self) -> set[str]:
        """The strings that are ours to show, as a file spells them."""
        values = self.value.values() if isinstance(self.value, dict) else [self.value]
        words = [word for word in (*self.keys, *values, self.previous) if isinstance(word, str)]
        return {*words, *(json.dumps(word)[1:-1] for word in words)}

    def undo(self, text: str) -> str:
        """In the very text that the flip left."""
        for start, end, old in self.splices:
            text = text[:start] + old + text[end:]
        return text

    def undo_amid_changes(self, text: str, path: Path) -> str:
        bom, body = split_bom(text)
        said = dig(parse(body, path), *self.keys)
        if self.listed:
            if not isinstance(said, list) or self.value not in said:
                return text
        elif said in (None, self.previous):
            return text
        elif said != self.value:
            raise Precondition(f"{'.'.join(self.keys)} in {path} has been set to something else")
        return bom + _editor(body, path).unset(self)


def flip(
    text: str, path: Path, keys: tuple[str, ...], value: Any, *, listed: bool
) -> tuple[str, Flip]:
    """Give a setting this value, or add it to a `listed` one. Return the text and the way back."""
    bom, body = split_bom(text)
    settings = parse(body, path)
    boxes = [keys[:depth] for depth in range(1, len(keys) + listed)]
    for box in boxes:
        kind, described = (list, "a list") if box == keys else (dict, "a set of named settings")
        parent = dig(settings, *box[:-1]) or {}
        if not isinstance(parent.get(box[-1], kind()), kind):
            raise Precondition(f"{path}: {'.'.join(box)} must be {described}")
    edited = bom + _editor(body, path).set(keys, value, listed=listed)
    previous = None if listed else dig(settings, *keys)
    empty = next((box for box in boxes if dig(settings, *box) in ([], {})), None)
    return edited, Flip(keys, value, listed, previous, empty, _way_back(text, edited))


def parse(text: str, path: Path) -> Json:
    return _editor(text.removeprefix(BOM), path).data


def _editor(text: str, path: Path) -> _InJson | _InToml:
    return _InToml(text, path) if path.suffix == ".toml" else _InJson(text, path)


class _InJson:
    def __init__(self, text: str, path: Path) -> None:
        self.json = JsonSettings(text, path, {}, comments=True)
        self.data: Json = self.json.data

    def set(self, keys: tuple[str, ...], value: Any, *, listed: bool) -> str:
        self.json.set(keys, value, listed=listed)
        return self.json.text

    def unset(self, flip: Flip) -> str:
        at: Keys = flip.keys
        if flip.previous is not None:
            self.json.put(at, flip.previous)
        else:
            self.json.paddings = {name_of(box): "" for box in ((), flip.found_empty or ())}
            self.json.take_out((*at, self.json.get(at).index(flip.value)) if flip.listed else at)
        return self.json.text


class _InToml:
    """A TOML file, whose lists are lists of tables."""

    def __init__(self, text: str, path: Path) -> None:
        from jouet.edits import toml_text

        self.text, self.path = text, path
        self.data = toml_text.parse(text, path)
        self.newline = newline_of(text)

    def set(self, keys: tuple[str, ...], value: Any, *, listed: bool) -> str:
        if not listed:
            return self._put(keys, value)
        gap = "" if not self.text else self.newline * (2 - self.text.endswith("\n"))
        wanted = [*(dig(self.data, *keys) or []), value]
        edited = self.text + gap + self._entry(keys, value)
        return self._checked(edited, keys, wanted)

    def unset(self, flip: Flip) -> str:
        if not flip.listed:
            # An emptied table would be removed, and with it the part that it defines.
            alone = len(dig(self.data, *flip.keys[:-1])) == 1 and isinstance(flip.value, bool)
            return self._put(flip.keys, not flip.value if alone else flip.previous)
        wanted = list(dig(self.data, *flip.keys))
        wanted.remove(flip.value)
        entry, blank = re.escape(self._entry(flip.keys, flip.value)), self.newline
        pattern = rf"\A{entry}(?:{blank})?|(?<=\n)(?:{blank})?{entry}"
        return self._checked(re.sub(pattern, "", self.text, count=1), flip.keys, wanted)

    def _put(self, keys: tuple[str, ...], value: Any) -> str:
        from jouet.edits import toml_text

        if len(keys) == 1:
            return toml_text.put_at_top(self.text, self.path, keys[0], value)
        table = (dig(self.data, *keys[:-1]) or {}) | {keys[-1]: value}
        if value is None:
            del table[keys[-1]]
        return toml_text.edit(self.text, self.path, {keys[:-1]: table or None})

    def _entry(self, keys: tuple[str, ...], table: Json) -> str:
        import tomlkit

        return f"[[{'.'.join(keys)}]]\n{tomlkit.dumps(table)}".replace("\n", self.newline)

    def _checked(self, edited: str, keys: tuple[str, ...], wanted: list[Json]) -> str:
        import tomllib

        try:
            if (dig(tomllib.loads(edited), *keys) or []) == wanted:
                return edited
        except tomllib.TOMLDecodeError:
            pass
        name = ".".join(keys)
        problem = f"{self.path}: can't edit {name} as it is written"
        raise Precondition(problem, hint=f"write each of its entries as a [[{name}]] table")


def _way_back(old: str, new: str) -> tuple[Splice, ...]:
    """Only what `new` lacks is spelled out. A comment between two insertions is not."""
    start = _shared(old, new)
    tail = _shared(old[start:][::-1], new[start:][::-1])
    old, new = old[start : len(old) - tail], new[start : len(new) - tail]
    changes = SequenceMatcher(None, new, old, autojunk=False).get_opcodes()
    return tuple(
        (start + begin, start + end, old[old_begin:old_end])
        for change, begin, end, old_begin, old_end in reversed(changes)
        if change != "equal"
    )


def _shared(one: str, other: str) -> int:
    """How many characters they begin with in common."""
    differing = (at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b)
    return next(differing, min(len(one), len(other)))
