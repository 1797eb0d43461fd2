"""What has been shared from this machine."""

from __future__ import annotations

from pathlib import Path

import msgspec

from jouet import files
from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.records import Record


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
