"""Look up models' list prices in `prices.toml` and in the user's settings."""

from __future__ import annotations

import re
from datetime import date
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec

from jouet.agents.transcript import Tokens
from jouet.base import settings
from jouet.base.caller import Caller
from jouet.base.errors import Precondition
from jouet.base.files import read_toml

LIST = Path(__file__).with_suffix(".toml")
PER = 1_000_000
PROVIDERS = {"Anthropic": r"claude", "OpenAI": r"gpt|codex|o\d", "Google": r"gemini|gemma"}

# Only what a gateway or a snapshot adds is dropped. A version number makes another model.
PREFIX = re.compile(r"^.*/|^(?:[a-z-]+\.)?(?:anthropic|openai|google)\.")
SUFFIX = re.compile(r"(?:[-@]20\d\d-?\d\d-?\d\d)?(?:-v1(?::0)?)?(?:\[1m\])?$")

Rate = Annotated[float, msgspec.Meta(ge=0, le=PER)]


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None


class Cost(NamedTuple):
    """Dollars, by the same types as `Tokens`."""

    input: float
    cache_read: float
    cache_write: float
    output: float

    @property
    def of_input(self) -> float:
        return self.input + self.cache_read + self.cache_write

    @property
    def total(self) -> float:
        return self.of_input + self.output


class Prices:
    def __init__(self, caller: Caller) -> None:
        document = read_toml(LIST)
        self.checked: date = document["checked"]
        listed = document["prices"]
        self._prices = msgspec.convert(listed, dict[str, Price])
        self._found: dict[str, Price | None] = {}
        for model, rates in caller.settings[settings.PRICES].items():
            try:
                merged = listed.get(canonical(model), {}) | rates
                self._prices[model.lower()] = msgspec.convert(merged, Price)
            except msgspec.ValidationError as error:
                raise Precondition(
                    f'[prices."{model}"] in your settings is wrong: {error}',
                    hint=f"its keys are {', '.join(Price.__struct_fields__)}",
                ) from None

    def of(self, model: str) -> Price | None:
        if model not in self._found:
            self._found[model] = self._prices.get(model.lower(), self._prices.get(canonical(model)))
        return self._found[model]

    def cost(self, model: str, tokens: Tokens, cache_write_1h: int = 0) -> Cost | None:
        """None if the model has no price. `cache_write_1h` is a part of `tokens.cache_write`."""
        if not (price := self.of(model)):
            return None
        read = price.input if price.cache_read is None else price.cache_read
        write = price.input if price.cache_write is None else price.cache_write
        long_write = write if price.cache_write_1h is None else price.cache_write_1h
        hour = min(cache_write_1h, tokens.cache_write)
        return Cost(
            tokens.input * price.input / PER,
            tokens.cache_read * read / PER,
            ((tokens.cache_write - hour) * write + hour * long_write) / PER,
            tokens.output * price.output / PER,
        )

    def per_input_token(self, model: str, tokens: Tokens, cache_write_1h: int = 0) -> float | None:
        """The average, cached or not: no transcript says which part of a prompt was cached."""
        cost = self.cost(model, tokens, cache_write_1h)
        return None if cost is None else cost.of_input / (tokens.total - tokens.output or 1)


def canonical(model: str) -> str:
    name = SUFFIX.sub("", PREFIX.sub("", PREFIX.sub("", model.lower())))
    return name.replace(".", "-") if name.startswith("claude-") else name


def provider(model: str) -> str:
    name = canonical(model)
    return next((who for who, start in PROVIDERS.items() if re.match(start, name)), "Other")
