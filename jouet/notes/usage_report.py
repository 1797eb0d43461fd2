"""Report how often notes were asked for, and why they were not served."""

from __future__ import annotations

from collections import Counter
from pathlib import Path

import msgspec
from msgspec.structs import replace

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.text import unicode
from jouet.notes import holdout_effect, usage
from jouet.notes.holdout_effect import Effect
from jouet.notes.index import Index, using

MOST_LISTED = 5


class Tally(msgspec.Struct, frozen=True):
    id: str
    title: str | None
    """None once the note has been removed."""
    times: int


class Repository(msgspec.Struct, frozen=True):
    path: str
    requests: int
    hits: int
    served_tokens: int


class Report(msgspec.Struct, frozen=True):
    days: int
    requests: int
    """Prompts and calls of `orient`. At an edit nobody asked, and a lookup has no gate."""
    hits: int
    hit_rate: float | None
    """It leaves out the requests whose notes were withheld."""
    misses: dict[str, int]
    lookups: int
    edit_deliveries: int
    assessments: dict[str, int]
    most_served: list[Tally]
    most_wanted: list[Tally]
    served_tokens: int
    learning_tokens: int
    """What the runner spent on writing and keeping the notes."""
    holdout: Effect | None = None
    repositories: tuple[Repository, ...] = ()
    """Only in a report on the whole machine, which lists no notes."""


Entries = list[usage.Serving | usage.Assessed]


def report(caller: Caller, days: int, learning_tokens: int = 0) -> Report:
    entries = _recent(caller, days)
    served = Counter(id for serving in _servings(entries) for id in serving.served)
    wanted = Counter(id for serving in _servings(entries) for id in serving.wanted)
    return replace(
        _sums(entries, days, learning_tokens),
        most_served=_most(caller, served),
        most_wanted=_most(caller, wanted),
        holdout=holdout_effect.measure(caller, _servings(entries)),
    )


def machine_report(caller: Caller, days: int, learning_tokens: int = 0) -> Report:
    everything: Entries = []
    repositories = []
    for git_dir in usage.git_dirs(caller):
        if entries := _recent(caller, days, git_dir):
            everything += entries
            own, path = _sums(entries, days, 0), unicode(git_dir).removesuffix("/.git")
            repositories.append(Repository(path, own.requests, own.hits, own.served_tokens))
    return replace(
        _sums(everything, days, learning_tokens),
        repositories=tuple(sorted(repositories, key=lambda each: -each.requests)),
        holdout=holdout_effect.measure(caller, _servings(everything)),
    )


def _recent(caller: Caller, days: int, git_dir: Path | None = None) -> Entries:
    since = caller.clock() - days * 86400
    return [entry for entry in usage.entries(caller, git_dir) if entry.at >= since]


def _servings(entries: Entries) -> list[usage.Serving]:
    return [entry for entry in entries if isinstance(entry, usage.Serving)]


def _sums(entries: Entries, days: int, learning_tokens: int) -> Report:
    servings = _servings(entries)
    assessed = [entry for entry in entries if isinstance(entry, usage.Assessed)]
    requests = [serving for serving in servings if serving.via not in ("edit", "lookup")]
    hits = sum(bool(request.served) for request in requests)
    tried = sum(request.miss != "held_out" for request in requests)
    return Report(
        days=days,
        requests=len(requests),
        hits=hits,
        hit_rate=round(hits / tried, 3) if tried else None,
        misses=dict(Counter(request.miss for request in requests if request.miss).most_common()),
        lookups=sum(serving.via == "lookup" for serving in servings),
        edit_deliveries=sum(len(serving.served) for serving in servings if serving.via == "edit"),
        assessments=dict(Counter(usage.latest_verdicts(assessed).values()).most_common()),
        most_served=[],
        most_wanted=[],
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
