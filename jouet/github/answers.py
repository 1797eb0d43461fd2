"""The shapes that all of GitHub's answers share, and how its text is made safe to show."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, TypeVar

import msgspec

from jouet.redact import redact
from jouet.text import printable, shorten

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
