"""What a note's body names, found by its spelling alone."""

from __future__ import annotations

import re
from typing import NamedTuple

_WORD = r"(?!\d)[\w$]++"
_NAME = rf"{_WORD}(?:(?:\.|::|\#){_WORD})*+"
_PATH = r"(?<![\w./@+:-])[\w./@+-]++"
_POINTER = re.compile(rf"(?P<path>{_PATH})(?:::?|\#)(?P<symbol>{_NAME})")
_FILE = re.compile(rf"{_PATH}")
_MENTION = re.compile(rf"(?<![\w$./:#-]){_NAME}(?![/-]\w)")
_SPELLED_AS_CODE = re.compile(r"_|[a-z\d][A-Z]|[A-Z]{2}[a-z]{2}")


class Mention(NamedTuple):
    name: str
    """With dots, whatever the language writes."""
    marked: bool
    """It is in backticks, or is called."""
    proper: bool
    """It has a capital that the start of a sentence doesn't explain."""

    @property
    def qualified(self) -> bool:
        return "." in self.name

    @property
    def distinctive(self) -> bool:
        """No word of English is spelled this way."""
        return self.qualified or bool(_SPELLED_AS_CODE.search(self.name))


def located(body: str) -> list[tuple[str, str]]:
    """Each `path:Symbol`."""
    return list(dict.fromkeys(_POINTER.findall(body)))


def files(body: str) -> list[str]:
    """The words that could be paths."""
    words = (word.rstrip(".") for word in _FILE.findall(body))
    return list(dict.fromkeys(w for w in words if "." in w or "/" in w or w.endswith("file")))


def mentions(body: str) -> list[Mention]:
    """The names that stand without a path and aren't plainly prose."""
    prose = _POINTER.sub(lambda found: "file" if _has_path(found) else found[0], body)
    found = []
    for match in _MENTION.finditer(prose):
        before, after = prose[max(0, match.start() - 2) : match.start()], prose[match.end() :][:1]
        mention = Mention(
            re.sub("::|#", ".", match[0]),
            marked=after == "(" or (before.endswith("`") and after == "`"),
            proper=match[0][0].isupper() and bool(re.fullmatch(r"[\w,] ", before)),
        )
        if mention.marked or mention.proper or mention.distinctive:
            found.append(mention)
    return list(dict.fromkeys(found))


def _has_path(pointer: re.Match[str]) -> bool:
    """`Cart::total` and `Cart#total` are spelled like pointers, and are names."""
    return "." in pointer["path"] or "/" in pointer["path"]
