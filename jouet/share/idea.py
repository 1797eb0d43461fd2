"""Something that could be posted, before it is made anonymous."""

from __future__ import annotations

import re
from hashlib import sha256
from typing import Literal

from jouet.records import Record

Place = Literal["Issue", "Discussion"]


class Idea(Record, frozen=True):
    key: str
    goes_to: Place
    title: str
    """It holds no count, so that everyone who meets the same thing gets the same title."""
    text: str
    count: int
    author: str = ""
    project: str | None = None
    """The folder it came from, whose names a draft hides. This is never posted."""


def hashed(kind: str, text: str) -> str:
    """A key for what has no short name."""
    return f"{kind}-{sha256(text.encode()).hexdigest()[:8]}"


def fenced(text: str, language: str = "text") -> str:
    """A block that `text` can't close, and in which `@name` notifies nobody."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.strip()}\n{fence}"
