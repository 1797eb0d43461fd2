"""One part of the context, and a survey of them all."""

from __future__ import annotations

import re
from hashlib import blake2b
from typing import Literal

from jouet import figures
from jouet.records import Moment, Record

Kind = Literal["section", "skill", "server", "plugin", "tool", "output"]
Action = Literal["off", "remove", "shorten"]

KEY = re.compile(r"[0-9a-f]{8}")


class Row(Record, frozen=True):
    key: str
    """Short, and the same from one day to the next, in one repository's survey and in all's."""
    kind: Kind
    name: str
    """For a section, its `Section.title`."""
    agent: str = ""
    """Empty for a section, which any agent may read."""
    project: str | None = None
    """The worktree that the row is about. None if it is about every repository."""
    path: str | None = None
    """The file that holds a section, with links followed."""
    about: str = ""
    per_prompt: int = 0
    """Tokens that it adds to each prompt that carries it."""
    prompts: int = 0
    """How many carried it."""
    needed: float | None = None
    """The share of those in which the agent acted on it. None is unknown, and `why` says why."""
    window: int = 0
    """Tokens over all those prompts."""
    wasted: int = 0
    """Tokens of the prompts in which it was not needed. 0 if that is unknown."""
    cost: float | None = None
    """`window` in dollars at list prices. None if no model that carried it has a price."""
    estimated: bool = False
    suggested: bool = False
    actions: tuple[Action, ...] = ()
    """What can be done about it, the one to suggest first."""
    sessions: int = 0
    """The sessions that it is judged on."""
    sessions_needed: int = 0
    sessions_lacking: int = 0
    """How many more sessions it takes, at least, to judge it."""
    wasted_cost: float | None = None
    why: str = ""
    """Why it is unknown, or why it is not suggested although it is rarely needed."""


class Waste(Record, frozen=True):
    """Of several rows together."""

    rows: int = 0
    tokens: int = 0
    cost: float | None = None

    @classmethod
    def of(cls, rows: list[Row]) -> Waste:
        costs = [row.wasted_cost for row in rows if row.wasted_cost is not None]
        return cls(len(rows), sum(row.wasted for row in rows), sum(costs) if costs else None)

    @property
    def text(self) -> str:
        dollars = "" if self.cost is None else f", {figures.dollars(self.cost)}"
        return f"{figures.tokens(self.tokens)} tokens{dollars}"


class Survey(Record, frozen=True):
    rows: list[Row]
    """The worst waste first."""
    sessions: int
    prompts: int
    days: int
    made_at: Moment
    project: str | None = None
    """None for every repository."""
    unpriced: tuple[str, ...] = ()
    """Models whose prompts are in no row's `cost`."""
    advice: str = ""
    """With no session in the window, how to see some."""
    unread: tuple[str, ...] = ()
    """Transcripts and instruction files that are left out, and why."""
    suggested: Waste = Waste()
    outputs: Waste = Waste()
    """Of the tool outputs that can be judged. It is apart because nothing switches them off."""
    unknown: int = 0
    """How many rows can't be judged."""


def key_of(*identity: str) -> str:
    return blake2b(ascii(identity).encode(), digest_size=4).hexdigest()
