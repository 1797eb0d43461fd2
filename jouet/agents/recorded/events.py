"""The lines of a recorded session: an `Opening`, then the events as they were given."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta, Struct

from jouet.places import Places
from jouet.records import Moment

Count = Annotated[int, Meta(ge=0, le=10**12)]
Seconds = Annotated[float, Meta(ge=0, le=10**10)]


class Usage(Struct, omit_defaults=True, forbid_unknown_fields=True):
    input: Count = 0
    cache_read: Count | None = None
    cache_write: Count = 0
    output: Count = 0


class Opening(Struct, tag_field="t", tag="recorded-session"):
    id: str
    cwd: str
    at: float


class Timed(Struct, tag_field="t", omit_defaults=True, kw_only=True):
    at: Moment | Seconds | None = None

    @property
    def epoch(self) -> float | None:
        return self.at if self.at is None or isinstance(self.at, float) else self.at.timestamp()


class Typed(Timed, tag="prompt"):
    text: str


class FromModel(Timed, kw_only=True):
    tokens: Usage | None = None
    model: str | None = None


class Said(FromModel, tag="say"):
    text: str


class Used(FromModel, tag="tool"):
    name: Annotated[str, Meta(min_length=1)]
    input: Any = None
    result: Any = None
    exit_code: Annotated[int, Meta(ge=-(2**31), lt=2**32)] | None = None
    duration_ms: Seconds | None = None


Event = Typed | Said | Used


def folder(places: Places) -> Path:
    return places.state / "recorded"
