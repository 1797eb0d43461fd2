"""Report how often notes were asked for, and why they were not served."""

from __future__ import annotations

from collections import Counter

import msgspec

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.notes import usage
from jouet.notes.index import Index, using

MOST_LISTED = 5


class Tally(msgspec.Struct, frozen=True):
    id: str
    title: str | None
    """None once the note has been removed."""
    times: int


class Report(msgspec.Struct, frozen=True):
    days: int
    requests: int
    """Prompts and calls of `orient`. At an edit nobody asked, and a lookup has no gate."""
    hits: int
    hit_rate: float | None
    misses: dict[str, int]
    lookups: int
    edit_deliveries: int
    assessments: dict[str, int]
    most_served: list[Tally]
    most_wanted: list[Tally]
    served_tokens: int
    learning_tokens: int
    """What the runner spent on writing and keeping the notes."""


def report(caller: Caller, days: int, learning_tokens: int = 0) -> Report:
    since = caller.clock() - days * 86400
    entries = [entry for entry in usage.entries(caller) if entry.at >= since]
    servings = [entry for entry in entries if isinstance(entry, usage.Serving)]
    assessed = [entry for entry in entries if isinstance(entry, usage.Assessed)]
    requests = [serving for serving in servings if serving.via not in ("edit", "lookup")]
    hits = sum(bool(request.served) for request in requests)
    served = Counter(id for serving in servings for id in serving.served)
    wanted = Counter(id for serving in servings for id in serving.wanted)
    return Report(
        days=days,
        requests=len(requests),
        hits=hits,
        hit_rate=round(hits / len(requests), 3) if requests else None,
        misses=dict(Counter(request.miss for request in requests if request.miss).most_common()),
        lookups=sum(serving.via == "lookup" for serving in servings),
        edit_deliveries=sum(len(serving.served) for serving in servings if serving.via == "edit"),
        assessments=dict(Counter(usage.latest_verdicts(assessed).values()).most_common()),
        most_served=_most(caller, served),
        most_wanted=_most(caller, wanted),
        served_tokens=sum(serving.tokens for serving in servings),
        learning_tokens=learning_tokens,
    )


def _most(caller: Caller, times: Counter[str]) -> list[Tally]:
    top = times.most_common(MOST_LISTED)
    if not top:
        return []
    return using(caller, lambda index: [Tally(id, _title(index, id), n) for id, n in top])


def _title(index: Index, id: str) -> str | None:
    try:
        return index.get(id).title
    except Failed:
        return None
