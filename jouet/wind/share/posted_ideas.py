"""Define an idea that could be posted, and remember what this machine has posted."""

from __future__ import annotations

import re
from hashlib import sha256
from pathlib import Path
from typing import Literal

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.records import Record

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


class Post(Record, frozen=True):
    url: str = ""
    """Empty if GitHub never confirmed it."""
    sent_at: float | None = None
    """None if it was there already."""


def read(caller: Caller) -> dict[str, Post]:
    return files.read_state(path(caller), dict[str, Post], "mend it") or {}


def keep(caller: Caller, key: str, post: Post) -> Post:
    files.replace(path(caller), msgspec.json.encode(read(caller) | {key: post}))
    return post


def refuse_shared(caller: Caller, key: str) -> None:
    if url := read(caller).get(key, Post()).url:
        raise Precondition(f"{key} has been shared already: {url}")


def path(caller: Caller) -> Path:
    return caller.places.state / "share" / "posts.json"
