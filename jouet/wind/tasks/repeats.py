"""The commands that keep succeeding."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from jouet.sessions.commands import parsed
from jouet.shell.model import Line
from jouet.wind.tasks.history import Call, Roots
from jouet.wind.tasks.tidying import tidy
from jouet.wind.tasks.worth import is_worth_a_task

FEWEST_RUNS = 3
FEWEST_SESSIONS = 2


class Repeat(NamedTuple):
    line: Line
    calls: list[Call]

    @property
    def sessions(self) -> int:
        return len({call.session for call in self.calls})

    @property
    def shapes(self) -> tuple[str, ...]:
        """The ways that it was typed, as the ledger has them."""
        return tuple(dict.fromkeys(parsed(call.command).shape for call in self.calls))


def among(calls: Iterable[Call], roots: Roots) -> list[Repeat]:
    """Those that would have saved the most typing come first."""
    by_text: dict[str, list[Call]] = defaultdict(list)
    for call in calls:
        if call.succeeded and (text := tidy(call.command, call.cwd, roots)):
            by_text[text].append(call)
    often = (Repeat(parsed(t), runs) for t, runs in by_text.items() if len(runs) >= FEWEST_RUNS)
    found = [one for one in often if one.sessions >= FEWEST_SESSIONS and is_worth_a_task(one.line)]
    return sorted(found, key=lambda one: -len(one.calls) * len(one.line.text))
