"""What a session's prompts used, and what they carried."""

from __future__ import annotations

import datetime
from pathlib import Path

from msgspec import Struct

from jouet.agents.load import Kind
from jouet.agents.transcript import Tokens


class Carried(Struct, array_like=True, gc=False):
    """One part of the input, over the prompts of a day."""

    kind: Kind
    name: str
    """A file's path, the name of a skill, server, plugin or tool, or a kind of output."""
    prompts: int
    """How many prompts carried it."""
    tokens: int
    """`size`, scaled down where the parts add up to more than the input that was reported."""
    needed: int = 0
    """In how many of those prompts the agent acted on it. It is not judged for instructions.

    For a kind of output, it is `prompts` times the share of its re-reads that were needed.
    """
    exact: bool = True
    """The transcript holds its text. If not, it was estimated from the disk."""
    about: str = ""
    size: int = 0
    """Its own tokens, summed over the prompts that carried it."""
    characters: int = 0
    """Summed in the same way."""


class Day(Struct, array_like=True, gc=False):
    """The prompts that one model answered on one local day."""

    date: datetime.date
    model: str
    """Empty if the transcript doesn't say."""
    prompts: int
    tokens: Tokens
    cache_write_1h: int = 0
    """How much of `tokens.cache_write` was written for an hour."""
    carried: list[Carried] = []
    rewrites: dict[str, int] = {}


class Measured(Struct, gc=False):
    id: str
    agent: str
    cwd: str | None
    path: Path
    started: float
    ended: float
    parent: str | None
    """The session that started this subagent."""
    days: list[Day]
    """Empty if the agent reports no usage, as Cursor doesn't."""
