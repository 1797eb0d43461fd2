"""Shortening text that has yet to be redacted, so that no secret is left in unrecognisable part."""

from __future__ import annotations

import re

GAP = "…"
PLAIN_WORDS = re.compile(r"(?:[\w./=:@+-]++ ++)*+", re.ASCII)
OPENS_A_BLOCK = re.compile(r"(?:if|for|while|until|case|select|function|time|coproc) ")


def beginning(text: str, most: int) -> str:
    return text if len(text) <= most else _head(text, most) + GAP


def ends(text: str, most: int) -> str:
    """The first and the last lines, where an output says what it did and how that went."""
    if len(text) <= most:
        return text
    return f"{_head(text, most // 2)}\n{GAP}\n{_tail(text, most // 2)}"


def first_words(command: str, most: int) -> str:
    """Enough of a command to tell what it runs, and still a command."""
    plain = PLAIN_WORDS.match(command, 0, most)
    words = plain[0] if plain and not OPENS_A_BLOCK.match(command) else ""
    return f"{words or ': '}# {GAP}"


def _head(text: str, most: int) -> str:
    """Whole lines if there are enough of them, or else whole words outside quotes."""
    end = text.rfind("\n", 0, most)
    if end > most // 2:
        return text[:end]
    start = end + 1
    line = text[start : max(text.rfind(" ", start, most), start)]
    for quote in "\"'":
        opened = line.rfind(quote)
        # After a letter it is an apostrophe.
        if line.count(quote) % 2 and not line[opened - 1 : opened].isalnum():
            line = line[:opened]
    return text[:start] + line


def _tail(text: str, most: int) -> str:
    """Whole lines only, since a value can't be told from a secret once its name is cut off."""
    start = text.find("\n", len(text) - most)
    if start >= 0 and (key := text.rfind("-----BEGIN ", 0, start)) >= 0:
        closed = text.find("-----END ", key)
        start = max(start, closed - 1) if closed >= 0 else -1
    return text[start + 1 :] if start >= 0 else ""
