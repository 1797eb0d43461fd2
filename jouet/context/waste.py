"""Define a row, add it up over sessions, and judge whether cutting it is worth suggesting."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from typing import Literal

from msgspec.structs import replace

from jouet.base import text
from jouet.base.records import Moment, Record
from jouet.base.text import count
from jouet.context.measuring import Carried, Measured
from jouet.context.prices import Prices

KINDS = ("instructions", "skill", "server", "plugin", "tool", "output")

Part = tuple[str, str, str]
"""Its kind, agent and name. An instruction file has no agent, and is named by its real path."""


@dataclass(slots=True)
class Carrier:
    session: Measured
    prompts: int = 0
    needed: int = 0

    @property
    def family(self) -> str:
        """A subagent is no further evidence than the session that started it."""
        return self.session.parent or self.session.id


@dataclass(slots=True)
class Tally:
    carriers: list[Carrier] = field(default_factory=list)
    prompts: int = 0
    tokens: int = 0
    characters: int = 0
    cost: float | None = None
    exact: bool = True
    about: str = ""

    def add(self, session: Measured, carried: Carried, price: float | None) -> None:
        if not self.carriers or self.carriers[-1].session is not session:
            self.carriers.append(Carrier(session))
        self.carriers[-1].prompts += carried.prompts
        self.carriers[-1].needed += carried.needed
        self.prompts += carried.prompts
        self.tokens += carried.size
        self.characters += carried.characters
        self.exact &= carried.exact
        self.about = carried.about or self.about
        if price is not None:
            self.cost = (self.cost or 0) + carried.size * price


def unpriced(sessions: list[Measured], prices: Prices) -> set[str]:
    """Name the models that were used and have no price."""
    return {day.label for session in sessions for day in session.days if not day.cost(prices)}


def tally_parts(sessions: list[Measured], prices: Prices) -> dict[Part, Tally]:
    found: dict[Part, Tally] = {}
    real = cache(os.path.realpath)
    for session in sessions:
        for day in session.days:
            # It is an average, because no transcript says which part of the input was cached.
            cost, read = day.cost(prices), day.tokens.total - day.tokens.output
            price = cost.of_input / (read or 1) if cost else None
            for carried in day.carried:
                if carried.kind not in KINDS or not carried.prompts:
                    continue
                part: Part = carried.kind, session.agent, carried.name
                if carried.kind == "instructions":
                    part = carried.kind, "", real(os.path.join(session.cwd or "/", carried.name))
                if part not in found:
                    found[part] = Tally()
                found[part].add(session, carried, price)
    return found


Kind = Literal["section", "skill", "server", "plugin", "tool", "output"]
Action = Literal["off", "remove", "shorten", "light", "medium", "strong"]
"""The last three are the levels at which a kind of output is compressed."""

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
        dollars = "" if self.cost is None else f", {text.dollars(self.cost)}"
        return f"{text.tokens(self.tokens)} tokens{dollars}"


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
    """Of the tool outputs that can be judged. It is apart because no switch removes them."""
    unknown: int = 0
    """How many rows can't be judged."""

    @property
    def priced(self) -> bool:
        """Whether any row has a cost in dollars."""
        return any(row.cost is not None for row in self.rows)

    @property
    def price_note(self) -> str:
        models = text.some([text.printable(model) or "an unnamed model" for model in self.unpriced])
        effect = "the costs leave those calls out" if self.priced else "this shows only tokens"
        return f"No price is known for {models}, so {effect}."


def key_of(*identity: str) -> str:
    return blake2b(ascii(identity).encode(), digest_size=4).hexdigest()


# What half of all sessions need goes unseen in five of them only once in 32 times.
FEWEST_SESSIONS = 5
FEWEST_PROMPTS = 10
RARE_SESSIONS = 0.1
RARE_PROMPTS = 0.05
# Tokens in each prompt. Less is not worth a person's decision.
LEAST_SAVING = 50


def judge(row: Row, evidence: Sequence[Carrier], objection: str = "") -> Row:
    """`row` with its need and its waste. An `objection` keeps it from being suggested."""
    sessions = len({one.family for one in evidence})
    prompts = sum(one.prompts for one in evidence)
    needing = len({one.family for one in evidence if one.needed})
    row = replace(row, sessions=sessions, sessions_needed=needing)
    if sessions < FEWEST_SESSIONS:
        lacking = FEWEST_SESSIONS - sessions
        return replace(row, sessions_lacking=lacking, why=f"needs {count(lacking, 'more session')}")
    if prompts < FEWEST_PROMPTS:
        why = f"needs {count(FEWEST_PROMPTS - prompts, 'more model call')}"
        return replace(row, sessions_lacking=1, why=why)
    needed = min(sum(one.needed for one in evidence) / prompts, 1)
    rare = needed <= RARE_PROMPTS
    if needing > sessions * RARE_SESSIONS:
        objection = f"needed in {needing} of {sessions} sessions"
    elif row.per_prompt * (1 - needed) < LEAST_SAVING:
        objection = objection or "too small to be worth cutting"
    return replace(
        row,
        needed=needed,
        wasted=round(row.window * (1 - needed)),
        wasted_cost=None if row.cost is None else row.cost * (1 - needed),
        suggested=rare and not objection,
        why=objection if rare else "",
    )
