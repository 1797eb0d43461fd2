"""Look up models' list prices in `prices.toml` and in the user's settings."""

from __future__ import annotations

import re
from datetime import date
from pathlib import Path
from typing import Annotated, Literal, NamedTuple

import msgspec

from jouet.agents.transcript import Request, Tokens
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

# Past a model's `long_context`, every provider charges this much more for the whole call.
LONG_INPUT, LONG_OUTPUT = 2, 1.5
LONG_CONTEXTS = (272_000, 200_000)


class Tariff(NamedTuple):
    """What decides the price of a call, besides its model and its tokens."""

    speed: str = ""
    longer_than: int = 0
    """The highest of `LONG_CONTEXTS` that its input passed."""

    @classmethod
    def of(cls, request: Request) -> Tariff:
        read = request.tokens.total - request.tokens.output
        return cls(request.speed, next((size for size in LONG_CONTEXTS if read > size), 0))


STANDARD = Tariff()


class Price(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    input: Rate
    output: Rate
    cache_read: Rate | None = None
    cache_write: Rate | None = None
    cache_write_1h: Rate | None = None
    long_context: Literal[0, 200_000, 272_000] = 0
    """The input past which a call costs more. It is 0 if no call does."""
    fast: Rate | None = None
    """How many times the standard price a call costs at this speed."""
    ultrafast: Rate | None = None
    flex: Rate | None = None

    def times(self, speed: str) -> float | None:
        return {"": 1, "fast": self.fast, "ultrafast": self.ultrafast, "flex": self.flex}.get(speed)

    def cost(self, tokens: Tokens, cache_write_1h: int, tariff: Tariff) -> Cost | None:
        if (times := self.times(tariff.speed)) is None:
            return None
        long = 0 < self.long_context <= tariff.longer_than
        for_input, for_output = (
            (times * LONG_INPUT, times * LONG_OUTPUT) if long else (times, times)
        )
        read = self.input if self.cache_read is None else self.cache_read
        write = self.input if self.cache_write is None else self.cache_write
        long_write = write if self.cache_write_1h is None else self.cache_write_1h
        hour = min(cache_write_1h, tokens.cache_write)
        return Cost(
            tokens.input * self.input * for_input / PER,
            tokens.cache_read * read * for_input / PER,
            ((tokens.cache_write - hour) * write + hour * long_write) * for_input / PER,
            tokens.output * self.output * for_output / PER,
        )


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

    def cost(
        self, model: str, tokens: Tokens, cache_write_1h: int = 0, tariff: Tariff = STANDARD
    ) -> Cost | None:
        """None if the model has no price at that speed.

        `cache_write_1h` is a part of `tokens.cache_write`.
        """
        price = self.of(model)
        return price.cost(tokens, cache_write_1h, tariff) if price else None


def canonical(model: str) -> str:
    name = SUFFIX.sub("", PREFIX.sub("", PREFIX.sub("", model.lower())))
    return name.replace(".", "-") if name.startswith("claude-") else name


def provider(model: str) -> str:
    name = canonical(model)
    return next((who for who, start in PROVIDERS.items() if re.match(start, name)), "Other")
