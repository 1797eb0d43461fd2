"""From characters to tokens."""

from __future__ import annotations

from functools import cache

from jouet.agents.load import CHARACTERS_PER_TOKEN
from jouet.caller import Caller
from jouet.context.measuring.measured import Day
from jouet.context.prices import provider
from jouet.settings import CALIBRATION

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
