"""What a sync moved, what it left behind, and what failed."""

from __future__ import annotations

from collections.abc import Iterator

import gitstate
from jouet.records import Record
from jouet.sync.personal import ConfigReport
from jouet.text import unicode


class Moved(Record, frozen=True):
    """The records of one collection, or the snapshots."""

    name: str
    pulled: int = 0
    pushed: int = 0


class State(Record, frozen=True):
    """A repository's exchange with one remote."""

    remote: str
    moved: tuple[Moved, ...] = ()
    conflicts: tuple[str, ...] = ()
    refused: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()

    @classmethod
    def of(cls, remote: str, report: gitstate.SyncReport, withheld: tuple[str, ...]) -> State:
        each = report.collections.items()
        moved = (Moved(name, one.pulled, one.pushed) for name, one in each)
        conflicts = (
            f"{name}: {kept.id} changed on both sides, and one version is kept as {kept.other_id}"
            for name, one in each
            for kept in one.kept_both
        )
        refused = map(unicode, report.refused)
        return cls(remote, tuple(moved), tuple(conflicts), tuple(refused), withheld)


class Failure(Record, frozen=True):
    message: str
    unreachable: bool = False


class Outcome(Record, frozen=True):
    dry_run: bool = False
    rules: ConfigReport | None = None
    state: tuple[State, ...] = ()
    failures: tuple[Failure, ...] = ()

    @property
    def left_behind(self) -> list[str]:
        return list(dict.fromkeys(self._left_behind()))

    @property
    def problems(self) -> list[str]:
        return [*(failure.message for failure in self.failures), *self.left_behind]

    def _left_behind(self) -> Iterator[str]:
        if rules := self.rules:
            yield from (f"Conflict: {path}; run `jouet sync resolve`" for path in rules.conflicts)
            yield from (f"Refused: {line}" for line in rules.refused)
            yield from (f"Not pushed: {line}" for line in rules.withheld)
        for state in self.state:
            yield from (f"Conflict in {line}" for line in state.conflicts)
            yield from (f"Refused in {line} ({state.remote})" for line in state.refused)
            yield from (f"Not pushed: {line}" for line in state.withheld)
