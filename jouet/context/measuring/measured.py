"""Define what a session's model calls used and carried, and turn characters into tokens."""

from __future__ import annotations

import datetime
from functools import cache
from pathlib import Path

from msgspec import Struct

from jouet.agents.context_parts import CHARACTERS_PER_TOKEN, Kind
from jouet.agents.transcript import Tokens
from jouet.base.caller import Caller
from jouet.base.settings import CALIBRATION
from jouet.context.prices import STANDARD, Cost, Prices, Tariff, provider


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
    """The calls that one model answered on one local day, at one tariff, on one branch."""

    date: datetime.date
    model: str
    """Empty if the transcript doesn't say."""
    prompts: int
    tokens: Tokens
    cache_write_1h: int = 0
    """How much of `tokens.cache_write` was written for an hour."""
    carried: list[Carried] = []
    rewrites: dict[str, int] = {}
    tariff: Tariff = STANDARD
    branch: str = ""
    """Empty if the transcript doesn't say."""

    @property
    def label(self) -> str:
        """The model's name, with its speed if that isn't the standard one."""
        return f"{self.model} ({self.tariff.speed})" if self.tariff.speed else self.model

    def cost(self, prices: Prices) -> Cost | None:
        return prices.cost(self.model, self.tokens, self.cache_write_1h, self.tariff)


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
    version: str | None = None
    title: str = ""


Factors = dict[str, float]
"""By provider, how many tokens its models make of four characters."""


def calibration(caller: Caller) -> Factors:
    return {who: caller.settings[percent] / 100 for who, percent in CALIBRATION.items()}


def tokens_per_character(model: str, factors: Factors) -> float:
    return factors.get(_maker(model), 1) / CHARACTERS_PER_TOKEN


@cache
def _maker(model: str) -> str:
    """A gateway's own name for Claude finds no price, but its tokens are Claude's."""
    return "Anthropic" if "claude" in model else provider(model)


def settle(day: Day, factors: Factors) -> None:
    """Give each part its size, and a share of the input that is no more than was reported."""
    rate = tokens_per_character(day.model, factors)
    day.carried = [part for part in day.carried if part.characters]
    whole = 0
    for part in day.carried:
        # The characters of thinking were reckoned from its tokens.
        own = 1 / CHARACTERS_PER_TOKEN if part.kind == "thinking" else rate
        part.tokens = part.size = round(part.characters * own)
        part.needed = min(part.needed, part.prompts)
        whole += part.size
    reported = max(day.tokens.total - day.tokens.output, 0)
    if whole > reported:
        for part in day.carried:
            part.tokens = part.size * reported // whole
