"""What a sync moved, or in a dry run would move."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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
