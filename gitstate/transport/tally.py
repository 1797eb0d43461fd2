"""What has moved so far in one collection."""

from __future__ import annotations

from dataclasses import dataclass, field

from gitstate.merge import KeptBoth
from gitstate.transport.report import Moved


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
