"""Name the types of parsed JSON and TOML, and look up a nested value in them."""

from typing import Any

Json = dict[str, Any]
Tables = dict[tuple[str, ...], Json | None]
"""Edits to a TOML file: the new content of each table, or None to remove it."""


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data
