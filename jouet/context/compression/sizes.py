"""Log the size of each output before and after its compression, and add them up."""

from __future__ import annotations

import math
from contextlib import suppress

import msgspec
from msgspec import Struct

from jouet.base import text
from jouet.base.caller import Caller
from jouet.base.journal import Journal, Position
from jouet.base.text import count

SEGMENT_BYTES = 1 << 19
SEGMENTS_KEPT = 4


class Sizes(Struct):
    """The characters of one kind of output at one level, before and after."""

    kind: str
    level: str
    before: int = 0
    after: int = 0
    outputs: int = 0
    at: float = 0

    def __str__(self) -> str:
        before, after = text.tokens(self.before), text.tokens(self.after)
        what = f"{count(self.outputs, 'output')} of {self.kind}"
        return f"Compression ({self.level}) took {what} from {before} to {after} characters."


def record(caller: Caller, kind: str, level: str, before: int, after: int) -> None:
    with suppress(OSError):
        sizes = Sizes(kind, level, before, after, 1, round(caller.clock()))
        _journal(caller).append(msgspec.to_builtins(sizes))


def totals(caller: Caller, since: float = 0, until: float = math.inf) -> list[Sizes]:
    found: dict[tuple[str, str], Sizes] = {}
    for _, entry in _journal(caller).after(Position()):
        with suppress(msgspec.ValidationError):
            if since <= (one := msgspec.convert(entry, Sizes)).at < until:
                sums = found.setdefault((one.kind, one.level), Sizes(one.kind, one.level))
                sums.before, sums.after = sums.before + one.before, sums.after + one.after
                sums.outputs, sums.at = sums.outputs + 1, one.at
    return [found[key] for key in sorted(found)]


def _journal(caller: Caller) -> Journal:
    return Journal(caller.places.state / "output-sizes", SEGMENT_BYTES, SEGMENTS_KEPT)
