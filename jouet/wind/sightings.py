"""Which of the calls in transcripts the hooks have put in the ledger already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from jouet import ledger
from jouet.places import Places


class Sighting(NamedTuple):
    """A call as a transcript has it."""

    key: bytes
    at: float
    agent: str
    session: str
    id: str
    unique: bool
    """No other session has a call of this id."""
    shape: str
    denied: bool


def seen_by_hooks(places: Places, sightings: Iterable[Sighting]) -> set[bytes]:
    """Their keys. An entry stands for one call: that of its id, or else one of its shape."""
    by_id: dict[tuple[str, str], list[Sighting]] = defaultdict(list)
    for one in sightings:
        by_id[one.agent, one.id].append(one)
    seen: set[bytes] = set()
    hook_times: dict[tuple[str, str | None, str], list[float]] = defaultdict(list)
    for id, entry in ledger.from_hooks(places):
        if not isinstance(entry, ledger.Entry) or entry.tool != "shell":
            continue
        if same := _same_call(entry, by_id.get((entry.agent, id), [])):
            seen.add(same.key)
        elif not entry.denied:
            hook_times[entry.agent, entry.session, entry.shape].append(entry.at)

    alike: dict[tuple[str, str | None, str], list[Sighting]] = defaultdict(list)
    for one in (one for namesakes in by_id.values() for one in namesakes):
        if not (one.key in seen or one.denied):
            alike[one.agent, one.session, one.shape].append(one)
    for group, times in hook_times.items():
        seen.update(one.key for one in _paired(times, alike.get(group, [])))
    return seen


def _same_call(entry: ledger.Entry, namesakes: list[Sighting]) -> Sighting | None:
    """A resumed session holds calls that the hooks saw under another session's id."""
    likely = (one for one in namesakes if one.session == entry.session or one.unique)
    return min(likely, key=lambda one: abs(one.at - entry.at), default=None)


def _paired(hook_times: list[float], calls: list[Sighting]) -> Iterator[Sighting]:
    """A hook runs just after its call is made, so each takes the latest call before it."""
    ahead = sorted(calls, key=lambda one: one.at)[::-1]
    made: list[Sighting] = []
    for at in sorted(hook_times):
        while ahead and ahead[-1].at <= at:
            made.append(ahead.pop())
        if made or ahead:
            yield (made or ahead).pop()
