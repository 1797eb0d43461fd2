"""Lua's values as plain data, and plain data as text."""

from __future__ import annotations

import json
import math
import os
from typing import Any

from jouet.rules.script.sandbox import Fault, Sandbox
from jouet.text import unicode

MAX_DEPTH = 100
MAX_BYTES = 32 << 20
BYTES_PER_VALUE = 32


class DataSandbox(Sandbox):
    """A sandbox whose tables come out as lists and dicts. An empty table is a list."""

    def from_lua(self, value: object) -> object:
        # A small table that holds one value many times can be huge once it is copied.
        self._room = MAX_BYTES
        return self._copy(value, MAX_DEPTH)

    def _copy(self, value: Any, depth: int) -> object:
        from lupa.lua54 import lua_type

        self._room -= BYTES_PER_VALUE + (len(value) if isinstance(value, bytes) else 0)
        if self._room < 0:
            raise Fault(f"a value is larger than {MAX_BYTES >> 20} MiB")
        if isinstance(value, bytes):
            return os.fsdecode(value)
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if (kind := lua_type(value)) is None:
            return value
        if kind != "table":
            raise Fault(f"a {kind} is not data")
        if not depth:
            raise Fault(f"a table holds itself, or is nested more than {MAX_DEPTH} deep")
        items = [(key, self._copy(item, depth - 1)) for key, item in value.items()]
        if all(type(key) is int and 1 <= key <= len(items) for key, _ in items):
            return [item for _, item in sorted(items)]
        fields = {as_text(self._copy(key, depth - 1)): item for key, item in items}
        return dict(sorted(fields.items()))


def as_text(value: object) -> str:
    """A string as it is, and anything else as JSON."""
    if value is None:
        return "nil"
    return unicode(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))
