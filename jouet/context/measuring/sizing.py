"""From characters to tokens."""

from __future__ import annotations

from jouet.agents.load import CHARACTERS_PER_TOKEN
from jouet.context.measuring.measured import Day

CALIBRATION = {"claude": 1.44}
"""By a word of the model's name, how many tokens it makes of four characters, if not one."""


def tokens_per_character(model: str) -> float:
    factor = next((factor for word, factor in CALIBRATION.items() if word in model), 1)
    return factor / CHARACTERS_PER_TOKEN


def settle(day: Day) -> None:
    """Give each part its size, and a share of the input that is no more than was reported."""
    rate = tokens_per_character(day.model)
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
