"""Turn a setting in an agent's file on or off.

What is kept to undo it holds none of the user's values.
"""

from __future__ import annotations

import json
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any

from jouet.agents.settings import Switch
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.base.records import Record

BOM = "\ufeff"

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
        from jouet.context.actions import settings_text

        bom, body = _apart(text)
        said = dig(parse(body, path), *self.keys)
        if self.listed:
            if not isinstance(said, list) or self.value not in said:
                return text
        elif said in (None, self.previous):
            return text
        elif said != self.value:
            raise Precondition(f"{'.'.join(self.keys)} in {path} has been set to something else")
        return bom + settings_text.editor(body, path).unset(self)


def flip(text: str, path: Path, switch: Switch) -> tuple[str, Flip]:
    from jouet.context.actions import settings_text

    bom, body = _apart(text)
    settings, keys = parse(body, path), switch.keys
    boxes = [keys[:depth] for depth in range(1, len(keys) + switch.listed)]
    for box in boxes:
        kind, described = (list, "a list") if box == keys else (dict, "a set of named settings")
        parent = dig(settings, *box[:-1]) or {}
        if not isinstance(parent.get(box[-1], kind()), kind):
            raise Precondition(f"{path}: {'.'.join(box)} must be {described}")
    edited = bom + settings_text.editor(body, path).set(switch)
    previous = None if switch.listed else dig(settings, *keys)
    empty = next((box for box in boxes if dig(settings, *box) in ([], {})), None)
    return edited, Flip(keys, switch.value, switch.listed, previous, empty, _way_back(text, edited))


def parse(text: str, path: Path) -> Json:
    from jouet.context.actions import settings_text

    return settings_text.editor(text.removeprefix(BOM), path).data


def _apart(text: str) -> tuple[str, str]:
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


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
