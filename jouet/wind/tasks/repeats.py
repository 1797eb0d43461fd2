"""The commands that keep being run, and not seen to fail."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from jouet.sessions.commands import parsed
from jouet.shell.model import Line
from jouet.wind.tasks import credentials
from jouet.wind.tasks.history import Call, Roots
from jouet.wind.tasks.tidying import tidy
from jouet.wind.tasks.worth import hides_failure, is_worth_a_task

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
        if call.exited_zero and (text := tidy(call.command, call.cwd, roots)) and not _failed(call):
            by_text[text].append(call)
    often = (Repeat(parsed(t), runs) for t, runs in by_text.items() if len(runs) >= FEWEST_RUNS)
    found = [one for one in often if one.sessions >= FEWEST_SESSIONS and is_worth_a_task(one.line)]
    safe = (one for one in found if not _is_private(one))
    return sorted(safe, key=lambda one: -len(one.calls) * len(one.line.text))


def _failed(call: Call) -> bool:
    """The output is believed only where a pipe or a later step hid the status."""
    return call.shows_failure and hides_failure(parsed(call.command))


def _is_private(repeat: Repeat) -> bool:
    """The ways that it was typed count too, since their shapes are stored."""
    texts = {repeat.line.text, *(call.command for call in repeat.calls)}
    return any(credentials.are_in(parsed(text)) for text in texts)
