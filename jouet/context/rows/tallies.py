"""Each part of the context, added up over the sessions that carried it."""

from __future__ import annotations

import os
from dataclasses import dataclass, field
from functools import cache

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


def of(sessions: list[Measured], prices: Prices) -> dict[Part, Tally]:
    found: dict[Part, Tally] = {}
    real = cache(os.path.realpath)
    for session in sessions:
        for day in session.days:
            price = prices.per_input_token(day.model, day.tokens, day.cache_write_1h)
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
