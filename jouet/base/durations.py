"""Parse lengths of time as people type them."""

from __future__ import annotations

import re

UNITS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
PART = r"(\d+(?:\.\d*)?|\.\d+)(ms|[smhd]|\Z)"
MAX_DURATION_LENGTH = 64


def seconds(text: object = None) -> float | None:
    """The length of a duration as `sleep` and `timeout` write it, or in parts such as `1h30m`."""
    if not isinstance(text, str) or len(text) > MAX_DURATION_LENGTH:
        return None
    if not re.fullmatch(f"(?:{PART})+", text):
        return None
    total: float = sum(float(number) * UNITS[unit] for number, unit in re.findall(PART, text))
    # Lua prints a float as `90.0`, and has no integer past 64 bits.
    return int(total) if total.is_integer() and total < 2**63 else total
