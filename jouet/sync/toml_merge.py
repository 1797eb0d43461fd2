"""Merge TOML by rule name, table and key.

Lines are a poor guide: rules look so alike that a clean merge can put an edit in the wrong one.
A file is cut into nested pieces of its own text, so comments and layout come through as written.
"""

from __future__ import annotations

import re
import tomllib
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

Piece: TypeAlias = "str | dict[Key, Piece]"
ByLines = Callable[[str, str, str], str | None]

KEY = re.compile(r"""(?:"[^"]*"|'[^']*'|[^=])*""")
LONG_STRING = re.compile(r"\s*=\s*('''|\"\"\")")
MAX_GUESSES = 200  # At where one value ends. Each guess parses the value again.
GROWING_LISTS = ("disabled", "fires", "quiet")


class Clash(Exception):
    """Both sides changed the same thing."""


class Shapeless(Exception):
    """The text is not TOML, or its rules can't be told apart by name."""


class Key(NamedTuple):
    kind: str
    name: str = ""


class Statement(NamedTuple):
    """A table's header, or a key and its value."""

    comments: str
    text: str
    data: dict[str, Any]


def merge(base: str, ours: str, theirs: str, by_lines: ByLines) -> str:
    old = _cut(base)
    mine, other = (_under_old_names(old, _cut(text)) for text in (ours, theirs))
    return _join(_merge(Key("file"), old, mine, other, by_lines))


def _under_old_names(base: dict[Key, Piece], side: dict[Key, Piece]) -> dict[Key, Piece]:
    """A rule that changed only its name is still the rule that the other side may have edited."""

    def nameless(key: Key, piece: Piece) -> str:
        return re.sub(rf"(?m)^\s*name\s*=\s*.{re.escape(key.name)}.", "", _join(piece)).strip()

    gone = {nameless(k, base[k]): k for k in base if k.kind == "rule" and k not in side}
    return {k if k in base else gone.pop(nameless(k, p), k): p for k, p in side.items()}


def _merge(
    key: Key, base: Piece | None, ours: Piece | None, theirs: Piece | None, by_lines: ByLines
) -> Piece | None:
    was, mine, other = (_join(piece) for piece in (base, ours, theirs))
    if other in (was, mine):
        return ours
    if mine == was:
        return theirs
    if isinstance(ours, dict) and isinstance(theirs, dict) and (base or key.kind != "rule"):
        old = base if isinstance(base, dict) else {}
        order = _order(theirs, ours) if list(ours) == list(old) else _order(ours, theirs)
        return {k: _merge(k, old.get(k), ours.get(k), theirs.get(k), by_lines) or "" for k in order}
    # Blank lines shift when a neighbour comes or goes, which is no edit of this piece.
    if other.strip() in (was.strip(), mine.strip()):
        return ours
    if mine.strip() == was.strip():
        return theirs
    if not (isinstance(ours, str) and isinstance(theirs, str)):
        raise Clash
    if (merged := by_lines(was, mine, other)) is not None:
        return merged
    if key.kind == "comments":
        known = {*mine.splitlines(), *was.splitlines()}
        return mine + "".join(f"{line}\n" for line in other.splitlines() if line not in known)
    if key.kind == "value" and key.name in GROWING_LISTS:
        return _both_additions(key.name, was, mine, other)
    raise Clash


def _order(ours: dict[Key, Piece], theirs: dict[Key, Piece]) -> list[Key]:
    """Our order, with each piece that only they have after the one that it follows there."""
    following: dict[Key | None, list[Key]] = defaultdict(list)
    anchor = None
    for key in theirs:
        if key in ours:
            anchor = key
        else:
            following[anchor].append(key)
    return following[None] + [each for key in ours for each in (key, *following[key])]


def _both_additions(name: str, base: str, ours: str, theirs: str) -> str:
    import tomlkit

    was, mine, other = (tomllib.loads(text).get(name, []) for text in (base, ours, theirs))
    lists = all(isinstance(each, list) for each in (was, mine, other))
    if not lists or not all(item in mine and item in other for item in was):
        raise Clash
    if not all(comment in ours for comment in re.findall("#.*", theirs)):
        raise Clash
    document = tomlkit.parse(ours)
    grown: Any = document[name]
    grown.extend(item for item in other if item not in mine)
    return document.as_string()


def _join(piece: Piece | None) -> str:
    return "".join(map(_join, piece.values())) if isinstance(piece, dict) else piece or ""


def _cut(text: str) -> dict[Key, Piece]:
    *statements, end = _statements(text)
    tables: list[list[Statement]] = [[]]
    for statement in statements:
        if statement.text.lstrip().startswith("["):
            tables.append([])
        tables[-1].append(statement)
    file: dict[Key, Piece] = {Key("top"): _table(tables[0])}
    rule = None
    for table in tables[1:]:
        header = "".join(table[0].text.partition("#")[0].split())
        if header == "[[rule]]":
            name = next((str(each.data["name"]) for each in table if "name" in each.data), "")
            if Key("rule", name) in file:
                raise Shapeless
            file[Key("rule", name)] = rule = dict[Key, Piece]()
        elif not header.lstrip("[").startswith("rule."):
            rule = None
        owner, key = file if rule is None else rule, Key("table", header)
        # Repeated tables have no names to be told apart by, so they stay one piece of text.
        owner[key] = _join(owner[key]) + _join(_table(table)) if key in owner else _table(table)
    return file | {Key("comments"): end.comments}


def _table(statements: list[Statement]) -> dict[Key, Piece]:
    table: dict[Key, Piece] = {}
    for comments, text, _ in statements:
        name = "" if text.lstrip().startswith("[") else "".join(_key(text).split())
        table[Key("entry", name)] = {Key("comments"): comments, Key("value", name): text}
    return table


def _statements(text: str) -> Iterator[Statement]:
    """The last one holds only the comments that end the file."""
    lines = (f"{line}\n" for line in text.removesuffix("\n").split("\n") if text)
    comments: list[str] = []
    for line in lines:
        if not line.strip() or line.lstrip().startswith("#"):
            comments.append(line)
        else:
            yield Statement("".join(comments), *_complete(line, lines))
            comments = []
    yield Statement("".join(comments), "", {})


def _complete(first: str, rest: Iterator[str]) -> tuple[str, dict[str, Any]]:
    """Take lines until they parse."""
    quotes = LONG_STRING.match(first, len(_key(first)))
    closer, taken = quotes[1] if quotes else "]", [first]
    for _ in range(MAX_GUESSES):
        try:
            return "".join(taken), tomllib.loads("".join(taken))
        except (ValueError, RecursionError):
            for line in rest:
                taken.append(line)
                if closer in line:
                    break
            else:
                break
    raise Shapeless


def _key(text: str) -> str:
    found = KEY.match(text)
    return found[0] if found else ""
