"""Add and remove whole TOML tables, so that a removal gives the original bytes back.

tomlkit counts the blank line before a table as part of the one above, and would leave it behind.
So a table in the usual layout is spliced as text, and tomlkit edits any other layout.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import InlineTable

from jouet.base.documents import Json, Tables, dig, newline_of
from jouet.base.errors import Precondition
from jouet.base.files import parse_toml


def parse(text: str, path: Path) -> Json:
    try:
        return parse_toml(text)
    except (ValueError, RecursionError) as error:
        problem = f"{path}: not valid TOML: {error}"
        raise Precondition(problem, hint="correct it and run this again") from error


def edit(text: str, path: Path, tables: Tables) -> str:
    for keys, table in tables.items():
        text = _put(text, path, keys, table)
    return text


def put_at_top(text: str, path: Path, key: str, value: object) -> str:
    """Set a key that is in no table, or with None remove it. A new one gets the first line."""
    if key not in parse(text, path):
        line = "" if value is None else tomlkit.dumps({key: value})
        return line.replace("\n", newline_of(text)) + text
    document = tomlkit.parse(text)
    if value is None:
        del document[key]
    else:
        document[key] = value
    return document.as_string()


def _put(text: str, path: Path, keys: tuple[str, ...], table: Json | None) -> str:
    before = leaves(parse(text, path))
    wanted = {at: value for at, value in before.items() if at[: len(keys)] != keys}
    wanted |= leaves(table or {}, keys)
    for attempt in (_spliced, _restructured):
        # A wrong result from either is never written: it must read back as what was asked for.
        with suppress(TOMLKitError, TypeError, AttributeError, LookupError, ValueError):
            edited = attempt(text, keys, table)
            if leaves(tomllib.loads(edited)) == wanted:
                return edited
    raise Precondition(f"{path}: can't edit [{tomlkit.key(keys).as_string()}] as it is written")


def _spliced(text: str, keys: tuple[str, ...], table: Json | None) -> str:
    newline = newline_of(text)

    def block(content: Json) -> str:
        lines = f"[{tomlkit.key(keys).as_string()}]\n{tomlkit.dumps(content)}"
        return lines.rstrip("\n").replace("\n", newline)

    old = dig(tomllib.loads(text), *keys)
    return splice(text, block(old) if old else None, block(table) if table else None)


def splice(text: str, old: str | None, new: str | None) -> str:
    """Replace or remove some whole lines, or with no `old` add them at the end."""
    newline = newline_of(text)
    if old:
        gap, found = r"(?:\r?\n){1,2}", re.escape(old)
        if new:
            # A comment after the last value would end up beside another key.
            return re.sub(rf"{found}(?=\r?\n|\Z)", lambda _: new, text, count=1)
        return re.sub(rf"\A{found}(?:{gap}|\Z)|{gap}{found}(?=\r?\n|\Z)", "", text, count=1)
    if not new:
        return text
    if not text:
        return new + newline
    body = re.sub(r"\r?\n\Z", "", text)
    return body + newline * 2 + new + text[len(body) :]


def _restructured(text: str, keys: tuple[str, ...], table: Json | None) -> str:
    document = tomlkit.parse(text)
    chain: list[MutableMapping[str, Any]] = [document]
    for key in keys:
        if key not in chain[-1]:
            inline = isinstance(chain[-1], InlineTable)
            chain[-1][key] = tomlkit.inline_table() if inline else tomlkit.table()
        chain.append(chain[-1][key])
    parent, target = chain[-2:]
    if not table and any(isinstance(value, dict) for value in target.values()):
        del parent[keys[-1]]  # tomlkit can't empty a table whose subtables lie apart from it.
        return document.as_string()
    for key in set(target) - set(table or {}):
        del target[key]
    target.update({key: value for key, value in (table or {}).items() if target.get(key) != value})
    # An emptied table stays if it has comments, which may be about the table after it.
    if not table and "#" not in tomlkit.item(target).as_string():
        del parent[keys[-1]]
        if isinstance(parent, InlineTable) and not parent:
            chain[-3][keys[-2]] = tomlkit.inline_table()  # Or its separators would stay as spaces.
    return document.as_string()


def leaves(table: Json, above: tuple[str, ...] = ()) -> dict[tuple[str, ...], str]:
    found: dict[tuple[str, ...], str] = {}
    for key, value in table.items():
        at = (*above, key)
        found |= leaves(value, at) if isinstance(value, dict) else {at: repr(value)}
    return found
