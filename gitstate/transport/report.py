"""Report what a sync moved and refused."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # A sync with nothing to do must not load the git library.
    from gitstate.merge import KeptBoth


@dataclass(frozen=True, slots=True)
class Moved:
    """Of one collection. The counts include deletions."""

    pulled: int = 0
    pushed: int = 0
    kept_both: tuple[KeptBoth, ...] = ()
    refused: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class SyncReport:
    collections: dict[str, Moved] = field(default_factory=dict)
    """By name, those with anything to report. Snapshots are under `snapshots`."""

    @property
    def pulled(self) -> int:
        return sum(moved.pulled for moved in self.collections.values())

    @property
    def pushed(self) -> int:
        return sum(moved.pushed for moved in self.collections.values())

    @property
    def refused(self) -> list[str]:
        return [f"{name}: {line}" for name, one in self.collections.items() for line in one.refused]


@dataclass(slots=True)
class Tally:
    """Ids, so that a record that is offered in several rounds counts once."""

    pulled: set[str] = field(default_factory=set)
    pushed: set[str] = field(default_factory=set)
    kept_both: list[KeptBoth] = field(default_factory=list)
    refused: set[str] = field(default_factory=set)

    def moved(self) -> Moved:
        kept = tuple(dict.fromkeys(self.kept_both))
        return Moved(len(self.pulled), len(self.pushed), kept, tuple(sorted(self.refused)))
