"""Remove quotes, to give the word that a program would receive."""

from __future__ import annotations

import re
from collections.abc import Mapping

_SPECIAL = re.compile(r"""[\\'"$`]""")
_C_STRING = r"(?s)(?:[^'\\]|\\.)*+"
_C_ESCAPE = r"(?s)\\([0-7]{1,3}|x[\da-fA-F]{1,2}|u[\da-fA-F]{1,4}|U[\da-fA-F]{1,8}|c.|.)"
_C_LETTERS = dict(zip("abeEfnrtv\\'\"?", "\a\b\x1b\x1b\f\n\r\t\v\\'\"?", strict=True))


def unquote(text: str, at: int, end: int, expansions: Mapping[int, int]) -> str:
    """`expansions` gives the end of each one that starts at an offset. They stay as written."""
    pieces = []
    in_double = False
    while match := _SPECIAL.search(text, at, end):
        start = match.start()
        pieces.append(text[at:start])
        char, following, at = match[0], text[start + 1 : min(start + 2, end)], start + 1
        if start in expansions:
            at = expansions[start]
            pieces.append(text[start:at])
        elif char == '"':
            in_double = not in_double
        elif char == "\\" and following and (not in_double or following in '$`"\\\n'):
            pieces.append(following.strip("\n"))
            at += 1
        elif in_double:
            pieces.append(char)
        elif char == "'" and (close := text.find("'", at, end)) >= 0:
            pieces.append(text[at:close])
            at = close + 1
        elif char + following == "$'" and (
            string := re.compile(_C_STRING).match(text, at + 1, end)
        ):
            pieces.append(re.sub(_C_ESCAPE, _c_escape, string[0]).partition("\0")[0])
            at = string.end() + 1
        elif char + following != '$"':
            pieces.append(char)
    pieces.append(text[at:end])
    return "".join(pieces)


def unescape(text: str) -> str:
    """What a shell makes of the backslashes in backticks, or in an unquoted heredoc."""
    return re.sub(r"\\(?:\n|([$`\\]))", r"\1", text)


def _c_escape(match: re.Match[str]) -> str:
    kind, rest = match[1][0], match[1][1:]
    if kind in "01234567":
        return chr(int(match[1], 8) & 0xFF)
    if not rest:
        return _C_LETTERS.get(kind, match[0])
    code = ord(rest) & 0x1F if kind == "c" else int(rest, 16)
    return chr(code) if code < 0xD800 or 0xDFFF < code <= 0x10FFFF else "\ufffd"
