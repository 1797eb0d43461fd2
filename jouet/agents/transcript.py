"""Describe the steps of a transcript, in terms that fit every agent.

`line` counts from 1 in the decompressed file. `at` is seconds since the epoch, if it is recorded.
"""

from __future__ import annotations

from collections import OrderedDict
from datetime import datetime
from typing import Literal, TypeVar

from msgspec import Struct

from jouet.agents.events import Tool

T = TypeVar("T")

REMEMBERED = 2048
EARLIEST, LATEST = -6e10, 2.5e11  # In the first century, and in the 99th.


class Recent(OrderedDict[str, T]):
    """A mapping that forgets its oldest entries."""

    def __setitem__(self, key: str, value: T) -> None:
        super().__setitem__(key, value)
        if len(self) > REMEMBERED:
            self.popitem(last=False)


Ending = Literal["ok", "failed", "refused", "denied", "cancelled", "unknown"]
"""`refused` is the user's no, and `denied` a hook's, a setting's or a sandbox's."""

Purpose = Literal["search", "web", "subagent", "wait"]


class Tokens(Struct, frozen=True, gc=False):
    """No token is counted in two of these."""

    input: int = 0
    cache_read: int = 0
    cache_write: int = 0
    output: int = 0

    def __add__(self, other: Tokens) -> Tokens:
        return Tokens(
            self.input + other.input,
            self.cache_read + other.cache_read,
            self.cache_write + other.cache_write,
            self.output + other.output,
        )

    @property
    def total(self) -> int:
        return self.input + self.cache_read + self.cache_write + self.output


class Header(Struct, frozen=True):
    """Whose transcript it is, which its first records tell."""

    id: str
    """A subagent has an id of its own."""
    harness: str
    cwd: str | None = None
    started: float | None = None
    parent: str | None = None
    """The session that started this subagent."""
    version: str | None = None
    """The agent's version, if it is recorded."""
    commit: str | None = None
    """The commit that was checked out when the session began, if it is recorded."""


class Step(Struct, gc=False):
    line: int
    at: float | None


class Prompt(Step, gc=False):
    """What the user typed, and never what the harness wrote in their place."""

    text: str


class Interrupt(Step, gc=False):
    """The user stopped the agent."""


class Say(Step, gc=False):
    text: str


class Compaction(Step, gc=False):
    """The context was replaced by a summary."""


class Branch(Step, gc=False):
    """From here on, the session's folder had this branch checked out."""

    name: str


class Title(Step, gc=False):
    """The agent or the user gave the session a name."""

    text: str
    by_user: bool = False


class Request(Step, gc=False):
    """One call of the model. A later step with the same `id` corrects an earlier one."""

    id: str
    """The same in every transcript that holds this request, as a resumed or forked one does."""
    model: str | None
    tokens: Tokens
    cache_reported: bool = True
    subagent: bool = False
    cache_write_1h: int = 0
    """How much of `tokens.cache_write` was written for an hour."""
    speed: str = ""
    """A speed with a price of its own, such as `fast`. It is empty for the standard speed."""
    aside: bool = False
    """The provider made this call while it answered another, as it does to ask an advisor."""


class ToolCall(Step, gc=False):
    id: str
    """The id that a hook saw, if it saw one."""
    tool: Tool
    name: str
    request: str | None = None
    command: str | None = None
    paths: tuple[str, ...] = ()
    cwd: str | None = None
    subject: str | None = None
    """What another tool was asked about: a pattern, a URL, a subagent's task."""
    purpose: Purpose | None = None
    """For a tool of the kind `other`. `wait` polls a command or subagent that is still running."""
    subagent: bool = False
    shortened: bool = False
    """The command is only its first words, because the session was too large to keep it whole."""
    input: object = None
    """As for a hook's `Call`, but perhaps still `Raw` JSON. A `Session` doesn't keep it."""


class Result(Step, gc=False):
    """How a call ended. A later one for the same call corrects an earlier one."""

    call: str
    ending: Ending
    exit_code: int | None = None
    output: str = ""
    """Its beginning and end, if it is long. For a refusal, the reason that the user gave."""
    size: int = 0
    """Characters that the model was given."""
    seconds: float | None = None
    own_output: bool = True
    """False where the agent may have combined or rewritten the outputs of several commands."""


def epoch(timestamp: str | None) -> float | None:
    """None also for a time so far off that some time zone could give it no date."""
    try:
        at = datetime.fromisoformat(timestamp).timestamp() if timestamp else None
    except (ValueError, OverflowError):
        return None
    return at if at is None or EARLIEST < at < LATEST else None
