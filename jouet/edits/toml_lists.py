"""Edit lists of tables in a TOML settings file, as `JsonSettings` does in a JSON one.

An item in the usual layout is spliced as text, so that taking it out gives the original bytes back.
tomlkit edits any other layout.
"""

from __future__ import annotations

import copy
import re
import tomllib
from contextlib import suppress
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from jouet.base.documents import Json, dig, newline_of
from jouet.base.errors import Precondition
from jouet.edits import toml_text

Keys = tuple[str | int, ...]


class TomlLists:
    def __init__(self, text: str, path: Path) -> None:
        self.text, self.path = text, path
        self.data = toml_text.parse(text, path)

    def expect(self, keys: tuple[str, ...], kind: type) -> None:
        """Refuse a file in which this setting is there, but is not a `list` or not a `dict`."""
        if not isinstance(dig(self.data, *keys), kind | None):
            described = "a list" if kind is list else "a table"
            raise Precondition(f"{self.path}: {'.'.join(keys)} must be {described}")

    def set(self, keys: tuple[str, ...], value: Any, *, listed: bool = True) -> None:
        """Add a table to the end of a list."""
        self._replace(keys, len(dig(self.data, *keys) or ()), value)

    def put(self, keys: Keys, value: object) -> None:
        """Change a value inside an item of a list."""
        names, index, inner = _split(keys)
        item = copy.deepcopy(dig(self.data, *names)[index])
        reduce(getitem, inner[:-1], item)[inner[-1]] = value
        self._replace(names, index, item)

    def take_out(self, keys: Keys) -> None:
        """Remove a table from a list inside an item, and the item if that was its last."""
        names, index, inner = _split(keys)
        item = copy.deepcopy(dig(self.data, *names)[index])
        box = reduce(getitem, inner[:-1], item)
        del box[inner[-1]]
        self._replace(names, index, item if box else None)

    def _replace(self, keys: tuple[str, ...], index: int, new: Json | None) -> None:
        items = list(dig(self.data, *keys) or ())
        old = items[index] if index < len(items) else None
        items[index : index + 1] = [new] if new else []
        wanted = _without(self.data, keys), items
        for attempt in (self._spliced, self._restructured):
            # A wrong result from either is never kept: it must read back as what was asked for.
            with suppress(TOMLKitError, TypeError, AttributeError, LookupError, ValueError):
                data = tomllib.loads(text := attempt(keys, index, old, new))
                if (_without(data, keys), dig(data, *keys) or []) == wanted:
                    self.text, self.data = text, data
                    return
        raise Precondition(f"{self.path}: can't edit {'.'.join(keys)} as it is written")

    def _spliced(
        self, keys: tuple[str, ...], index: int, old: Json | None, new: Json | None
    ) -> str:
        blocks = (item and _block(keys, item, newline_of(self.text)) for item in (old, new))
        return toml_text.splice(self.text, *(block or None for block in blocks))

    def _restructured(
        self, keys: tuple[str, ...], index: int, old: Json | None, new: Json | None
    ) -> str:
        document = tomlkit.parse(self.text)
        parent: Any = reduce(getitem, keys[:-1], document)
        if keys[-1] not in parent:
            parent[keys[-1]] = tomlkit.array()
        items = parent[keys[-1]]
        if new is None:
            del items[index]
        elif old is None:
            items.append(new)
        else:
            items[index] = new
        if not items:
            del parent[keys[-1]]
        return document.as_string()


def _block(keys: tuple[str, ...], item: Json, newline: str) -> str:
    nested: Any = [item]
    for key in reversed(keys):
        nested = {key: nested}
    return re.sub(r"\n+", newline, tomlkit.dumps(nested).strip("\n"))


def _split(keys: Keys) -> tuple[tuple[str, ...], int, Keys]:
    """Return the keys of a list, the index of an item, and the keys within that item."""
    at = next(at for at, key in enumerate(keys) if isinstance(key, int))
    return tuple(map(str, keys[:at])), int(keys[at]), keys[at + 1 :]


def _without(data: Json, keys: tuple[str, ...]) -> dict[tuple[str, ...], str]:
    return {at: value for at, value in toml_text.leaves(data).items() if at != keys}
