"""Record what users wanted from rules and could not express."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import Failed, Usage
from jouet.base.locks import locked
from jouet.base.redact import redact
from jouet.base.text import printable, shorten

MAX_GAPS = 200
MAX_TEXT = 500
MAX_RULES = 10
PATIENCE_SECONDS = 5.0
HOOK_PATIENCE_SECONDS = 0.05

Kind = Literal["primitive", "wish"]


class Gap(msgspec.Struct):
    kind: Kind
    text: str
    first_at: int
    last_at: int
    count: int = 0
    rules: list[str] = []
    """The last few rules that asked for the primitive."""


class Gaps(msgspec.Struct):
    gaps: list[Gap] = []
    dropped: int = 0
    """How many gaps have made room for newer ones."""


def record(caller: Caller, rule_name: str, primitive: str) -> None:
    """Count a primitive that doesn't exist. A hook calls this, so it gives up rather than fail."""
    with suppress(Failed, OSError):
        text = shorten(printable(redact(primitive)), MAX_TEXT)
        _count(caller, "primitive", text, HOOK_PATIENCE_SECONDS, rule=redact(rule_name))


def wish(caller: Caller, text: str) -> Gap:
    if not 0 < len(text := " ".join(text.split())) <= MAX_TEXT:
        raise Usage(f"describe the gap in 1 to {MAX_TEXT} characters")
    return _count(caller, "wish", printable(redact(text)), PATIENCE_SECONDS)


def read(caller: Caller) -> Gaps:
    return files.read_state(_path(caller), Gaps, "correct or remove that file") or Gaps()


def _count(caller: Caller, kind: Kind, text: str, patience: float, rule: str | None = None) -> Gap:
    now = int(caller.clock())
    with locked(_path(caller).with_suffix(".flock"), patience):
        known = read(caller)
        gap = next((gap for gap in known.gaps if (gap.kind, gap.text) == (kind, text)), None)
        if gap is None:
            while len(known.gaps) >= MAX_GAPS:
                known.gaps.remove(min(known.gaps, key=lambda gap: (gap.count, gap.last_at)))
                known.dropped += 1
            known.gaps.append(gap := Gap(kind, text, now, now))
        gap.count += 1
        gap.last_at = now
        if rule and rule not in gap.rules:
            gap.rules = [*gap.rules, rule][-MAX_RULES:]
        files.replace(_path(caller), msgspec.json.encode(known))
    return gap


def _path(caller: Caller) -> Path:
    return caller.places.state / "gaps.json"
