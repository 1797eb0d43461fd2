"""Define what all of GitHub's answers and failures share, and make their text safe to show."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from jouet.base.errors import Remote
from jouet.base.redact import redact
from jouet.base.text import printable, shorten


class Transient(Remote):
    """The same request may succeed after `wait` seconds."""

    wait = 0.0


class RateLimited(Transient):
    def __init__(self, host: str, wait: float) -> None:
        super().__init__(f"{host}'s rate limit is reached: try again in {math.ceil(wait)} s")
        self.wait = wait


class Slow(Transient):
    """Not `TimedOut`, whose exit code tells of a `--timeout` that the user gave."""

    def __init__(self, host: str, seconds: float) -> None:
        super().__init__(
            f"{host} gave no answer in {seconds:g} s", hint="JOUET_GITHUB_TIMEOUT_MS sets the limit"
        )


class Garbled(Remote):
    def __init__(self, host: str) -> None:
        super().__init__(f"{host} sent something other than the GraphQL answer asked for")


MAX_LINE = 300

T = TypeVar("T")


class Node(msgspec.Struct, rename="camel"):
    """An object in an answer. GraphQL puts null wherever an error struck."""


class Problem(Node):
    """One entry of `errors`. `path` leads to the field that it cost."""

    message: str = ""
    type: str | None = None
    path: tuple[str | int, ...] | None = None


class PageInfo(Node):
    has_next_page: bool
    end_cursor: str | None


class Page(Node, Generic[T]):
    nodes: list[T | None] | None
    page_info: PageInfo


class ById(Node, Generic[T]):
    node: T | None


class ByName(Node, Generic[T]):
    repository: T | None


class Paged(Node, Generic[T]):
    page: Page[T] | None


class Actor(Node):
    login: str


@dataclass(frozen=True, slots=True)
class Answer(Generic[T]):
    data: T
    problems: tuple[Problem, ...]


@dataclass(frozen=True, slots=True)
class Listing(Generic[T]):
    items: list[T]
    whole: bool


def line(text: str) -> str:
    """GitHub's text as one short, printable line without secrets."""
    return shorten(printable(redact(text)), MAX_LINE)


def login(actor: Actor | None) -> str:
    """GitHub calls a deleted account `ghost`."""
    return line(actor.login) if actor else "ghost"
