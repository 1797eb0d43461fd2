"""Define what a digest holds. Every string in it has been through `Privacy`, or is one of ours."""

from __future__ import annotations

from msgspec import Struct

from jouet.agents.transcript import Tokens

# How many characters are kept of each.
PROMPT = 160
COMMAND = 80
NAME = 40


class Item(Struct):
    lines: tuple[int, int]
    """The first and last in the transcript."""


class Signal(Item):
    kind: str
    command: str
    detail: str


class Correction(Item):
    kind: str
    text: str = ""
    after: str = ""
    """The call that the agent made just before."""
    after_interrupt: bool = False


class Failure(Item):
    command: str
    shape: str
    failed: int
    attempts: int
    worked_later: bool
    exit_code: int | None
    error: str


class LongCall(Item):
    command: str
    seconds: float


class Cost(Item):
    name: str
    count: int
    tokens: int
    seconds: float
    advice: str = ""


class Repeat(Item):
    what: str
    count: int


class Activity(Struct):
    name: str
    count: int
    failed: int
    examples: list[str]


class Phase(Item):
    prompt: str
    seconds: float | None
    requests: int
    tokens: int
    calls: list[Activity]


class CacheSplit(Struct):
    """Input tokens, over the requests that say how many came from the cache."""

    requests: int
    cache_read: int
    other: int


class Digest(Struct):
    id: str
    harness: str
    transcript: str
    folder: str
    redacted_with: str
    lines: int
    passed_over: dict[str, int]
    seconds: float | None
    prompts: int
    calls: int
    requests: int
    compactions: int
    tokens: Tokens
    cache_split: CacheSplit
    jouet: list[Signal]
    corrections: list[Correction]
    failures: list[Failure]
    long_calls: list[LongCall]
    categories: list[Cost]
    patterns: list[Cost]
    rereads: list[Repeat]
    retyped: list[Repeat]
    timeline: list[Phase]


class Sighting(Item):
    session: str


class Shared(Struct):
    kind: str
    what: str
    seen: list[Sighting]


class Report(Struct):
    shared: list[Shared]
    sessions: list[Digest]
