"""Read what people write in files: nested values, front matter, Markdown and durations."""

import re
from collections.abc import Iterator
from typing import Any

Json = dict[str, Any]
Tables = dict[tuple[str, ...], Json | None]
"""Edits to a TOML file: the new content of each table, or None to remove it."""

BOM = "\ufeff"
# Asking for a key, after any comments, tells front matter from text between two horizontal rules.
FRONT_MATTER = r"(?ms)---[ \t]*\r?\n((?:#[^\n]*\n)*+[\w-]+:.*?)^---[ \t]*(?:\r?\n|\Z)"
FIELD = r"(?m)^([\w-]++):(.*+(?:\n[ \t].*+)*+)"
FENCE = r"\s*(?:```|~~~)"
HEADING = r"#{1,6}\s"
ITEM = r"\s*(?:[-*+>|]\s|\d+[.)]\s|\*\*|---|[a-z_]+:\s)"
UNIT_SECONDS = {"ms": 0.001, "s": 1, "": 1, "m": 60, "h": 3600, "d": 86400}
DURATION_PART = r"(\d+(?:\.\d*)?|\.\d+)(ms|[smhd]|\Z)"
MAX_DURATION_LENGTH = 64


def dig(data: Any, *keys: str) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def front_matter(text: str) -> dict[str, str]:
    """Return the fields as plain text, because the agents accept much that is not valid YAML."""
    block = re.match(FRONT_MATTER, text)
    fields = re.findall(FIELD, block[1]) if block else []
    return {key: " ".join(value.split()).lstrip(">|- ").strip("\"'") for key, value in fields}


def markdown_blocks(text: str) -> Iterator[str]:
    """Paragraphs, headings and list items, each on one line. Fenced code is left out."""
    lines: list[str] = []
    fenced = False
    for line in text.splitlines():
        fence = bool(re.match(FENCE, line))
        fenced ^= fence
        ends = fence or not line.strip() or re.match(HEADING, line) or re.match(ITEM, line)
        if lines and (ends or re.match(HEADING, lines[0])):
            yield " ".join(lines)
            lines = []
        if line.strip() and not (fenced or fence):
            lines.append(line)
    if lines:
        yield " ".join(lines)


def split_bom(text: str) -> tuple[str, str]:
    """Return the byte order mark, or nothing, and the rest. An edit puts the first back."""
    return (BOM, text[1:]) if text.startswith(BOM) else ("", text)


def newline_of(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def saved_like(original: str, text: str) -> str:
    """Give `text` the byte order mark and the line ends of `original`."""
    return split_bom(original)[0] + text.replace("\r\n", "\n").replace("\n", newline_of(original))


def duration_seconds(text: object = None) -> float | None:
    """Parse a duration as `sleep` and `timeout` write it, or in parts such as `1h30m`."""
    if not isinstance(text, str) or len(text) > MAX_DURATION_LENGTH:
        return None
    if not re.fullmatch(f"(?:{DURATION_PART})+", text):
        return None
    parts = re.findall(DURATION_PART, text)
    total: float = sum(float(number) * UNIT_SECONDS[unit] for number, unit in parts)
    # Lua prints a float as `90.0`, and has no integer past 64 bits.
    return int(total) if total.is_integer() and total < 2**63 else total
