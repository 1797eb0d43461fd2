"""Count how often each rule fired, and how often it was overridden."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

from jouet import ledger
from jouet.base.caller import Caller
from jouet.base.text import count
from jouet.ledger import Entry

WINDOW_CALLS = 50_000


@dataclass(slots=True)
class TrackRecord:
    firings: int = 0
    sessions: int = 0
    overrides: int = 0
    shell_firings: int = 0
    shell_calls: int = 0

    def __str__(self) -> str:
        fired = f"fired {count(self.firings, 'time')} in {count(self.sessions, 'session')}"
        return f"{fired}, with {count(self.overrides, 'override')}"


def window(caller: Caller) -> Iterator[Entry]:
    """The calls that rules and tasks are judged on, newest first."""
    return islice(ledger.calls(caller.places), WINDOW_CALLS)


def tally(calls: Iterable[Entry], since: Mapping[str, float]) -> dict[str, TrackRecord]:
    """The record of each named rule from its time on. `calls` come newest first."""
    records = {name: TrackRecord() for name in since}
    sessions: dict[str, set[str]] = {name: set() for name in since}
    run_later: set[tuple[str, str, str]] = set()
    earliest = min(since.values(), default=float("inf"))
    for call in calls:
        if call.at < earliest:
            break
        if call.imported:
            continue  # No rule saw it.
        shell = call.tool == "shell"
        for name, start in since.items():
            records[name].shell_calls += shell and call.at >= start
        for fired in call.rules:
            if fired.name not in since or call.at < since[fired.name]:
                continue
            # A file tool has no shape, so there it is the same warning that comes again.
            again = (call.session, call.tool, call.shape or fired.name) in run_later
            record = records[fired.name]
            record.firings += 1
            record.shell_firings += shell
            record.overrides += fired.overridden or (fired.mode == "warn" and again)
            sessions[fired.name].update(filter(None, [call.session]))
        if call.session and not call.denied:
            shapes = [call.shape] if call.shape else [fired.name for fired in call.rules]
            run_later.update((call.session, call.tool, shape) for shape in shapes)
    for name, record in records.items():
        record.sessions = len(sessions[name])
    return records
