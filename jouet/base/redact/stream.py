"""Redact output as it arrives, even when a secret is split between two reads."""

from __future__ import annotations

import codecs
from collections.abc import Mapping
from itertools import takewhile
from operator import eq

from jouet.base.redact import REDACTED, redact, values
from jouet.base.redact.values import compiled

MAX_HELD = 64 << 10
"""A line or a block that is longer is passed on in parts, cut between words if it has any."""
SHORTEST_KNOWN = 8

# In a block, a line that is none of these can only be the last before its end.
_LINE_OF_A_BLOCK = r"-----BEGIN |[A-Za-z0-9+/]{16}|Proc-Type|DEK-Info|Version: |Comment: "
# A word that no secret starts with, so that `ready`, `50%` and a row of dots show at once.
_PLAIN_WORD = r"[^\w-]*+(?:[A-Za-z][a-z]{0,11}|\d{1,3})?[^\w/+=-]*|[.FEsx]*"
_SPACES = (" ", "\t", "\r", "\n")


class Stream:
    """Text is passed on in whole lines, and a block such as a private key in one piece."""

    def __init__(self, env: Mapping[str, str]) -> None:
        """The values of the secret variables in `env` are hidden wherever they stand."""
        known = {
            line
            for name, value in env.items()
            if values.holds_only_secrets(name) and values.is_literal(value)
            for line in value.splitlines()
            if len(line) >= SHORTEST_KNOWN and not line.startswith("-----")
        }
        self._known = sorted(known, key=len, reverse=True)
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._held = ""
        self._fresh = False
        self._shown = ""
        """What `pause` has already passed on of the held text."""

    def feed(self, data: bytes) -> bytes:
        held = self._held = self._held + self._decoder.decode(data)
        self._fresh = True
        end = max(held.rfind("\n"), held.rfind("\r")) + 1
        if (block := _open_block(held[:end])) is not None and len(held) - block <= MAX_HELD:
            end = block
        elif len(held) - end > MAX_HELD:
            end = _last_word(held) if len(held) - _last_word(held) <= MAX_HELD else len(held)
        return self._release(end)

    def pause(self) -> bytes:
        """Pass on what is safe of an unfinished line, such as a prompt, while no more comes."""
        held = self._held
        fresh, self._fresh = self._fresh, False
        if not (fresh and held) or any(map(held.__contains__, ("\n", "\r", "-----"))):
            return b""
        end = _last_word(held)
        if compiled(_PLAIN_WORD).fullmatch(held, end):
            end = len(held)
        # A quoted value or a known one may hold spaces, and is recognised only once it is whole.
        unclosed = (held.rfind(quote) for quote in "\"'" if held.count(quote) % 2)
        starts = (known[:length] for known in self._known for length in range(2, len(known)))
        begun = (len(held) - len(start) for start in starts if held.endswith(start))
        hidden = self._hidden(held[: min([end, *unclosed, *begun])])
        if not hidden.startswith(self._shown):
            return b""
        new, self._shown = hidden[len(self._shown) :], hidden
        return _encoded(new)

    def close(self) -> bytes:
        self._held += self._decoder.decode(b"", final=True)
        return self._release(len(self._held))

    def _release(self, end: int) -> bytes:
        if not end:
            return b""
        hidden = self._hidden(self._held[:end])
        said = sum(takewhile(bool, map(eq, hidden, self._shown)))
        self._held, self._shown = self._held[end:], ""
        return _encoded(hidden[said:])

    def _hidden(self, text: str) -> str:
        text = redact(text)
        for known in self._known:
            text = text.replace(known, REDACTED)
        return text


def _open_block(lines: str) -> int | None:
    """Return the start of the line on which a block began, if more of it may be to come."""
    begin = lines.rfind("-----BEGIN ")
    if begin < 0 or lines.find("-----END ", begin) >= 0:
        return None
    last = lines[begin:].splitlines()[-2:]
    goes_on = any(map(compiled(_LINE_OF_A_BLOCK).search, last))
    return lines.rfind("\n", 0, begin) + 1 if goes_on else None


def _last_word(text: str) -> int:
    return max(map(text.rfind, _SPACES)) + 1


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
