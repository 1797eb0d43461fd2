"""Format text, numbers and amounts for people and agents, and estimate a text's tokens."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from zlib import adler32, crc32

# Tokens, dollars, shares and times as people read them. No amount is rounded to zero.

MAGNITUDES = (("B", 10**9), ("M", 10**6), ("k", 10**3))
BYTES_PER_TOKEN = 4
CAUTIOUS_BYTES_PER_TOKEN = 3  # For what a model will cost, so that a guess errs toward the cap.


def tokens_in(text: str | int, bytes_per_token: int = BYTES_PER_TOKEN) -> int:
    """Estimate the tokens of a text, or of that many bytes."""
    size = text if isinstance(text, int) else len(text.encode(errors="replace"))
    return -(-size // bytes_per_token)


def tokens(number: float) -> str:
    for unit, size in MAGNITUDES:
        if number >= size * 0.99995:
            return f"{number / size:.1f}{unit}"
    return "<1" if 0 < number < 1 else f"{number:.0f}"


def dollars(amount: float, places: int = 2) -> str:
    least = 10**-places
    return f"<${least:.{places}f}" if 0 < amount < least else f"${amount:,.{places}f}"


def share(part: float) -> str:
    return "<1%" if 0 < part < 0.01 else f"{part:.0%}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h{minutes % 60:02}m"
    return f"{minutes}m{rest:02}s" if minutes else f"{rest}s"


MARKUP = re.compile(r"[<>`*\[\\&~]|(?<![^\W_])_|^[\s#+=-]|^\d+[.)]\s|\s$")
UNITS = (("d", 86400), ("h", 3600), ("m", 60))


def unicode(name: str | os.PathLike[str]) -> str:
    r"""A name from the system as JSON can hold it: a byte that isn't UTF-8 becomes `\xff`."""
    return os.fsencode(name).decode(errors="backslashreplace")


def printable(text: str) -> str:
    """One line, with terminal escapes and other invisible characters spelled out."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def code(text: str) -> str:
    """A markdown code span that `text` can't close."""
    if "`" not in text:
        return f"`{printable(text)}`"
    fence = "`" * (1 + max(map(len, re.findall("`+", text))))
    pad = " " if text.startswith("`") or text.endswith("`") else ""
    return f"{fence}{pad}{printable(text)}{pad}{fence}"


def literal(text: str) -> str:
    """`text` as markdown that means only itself: bare where it can be, or else as code."""
    return code(text) if MARKUP.search(text) or not text.isprintable() else text


def diff(old: Sequence[str], new: Sequence[str], old_name: str, new_name: str) -> str:
    """A unified diff of these lines that is safe to print, and so can't be applied."""
    from difflib import unified_diff

    lines = unified_diff(old, new, old_name, new_name, lineterm="")
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number} {noun if number == 1 else plural or noun + 's'}"


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few of `names`, and how many more there are."""
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def ago(seconds: float) -> str:
    for unit, length in UNITS:
        if seconds >= length:
            return f"{int(seconds // length)}{unit} ago"
    return "just now"


def comma_set(text: str) -> frozenset[str]:
    """Return the names that commas part in a text."""
    return frozenset(name.strip() for name in text.split(","))


def checksum(value: object) -> str:
    """Return a short stand-in for a value, fit for a file's name."""
    data = ascii(value).encode()
    return f"{crc32(data):08x}{adler32(data):08x}"
