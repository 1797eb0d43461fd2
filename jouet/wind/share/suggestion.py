"""Give a starting session one prepared line about an idea. The hook reads it ready-made."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.locks import Busy, locked
from jouet.base.text import printable, shorten

if TYPE_CHECKING:
    from jouet.wind.share.posted_ideas import Idea

MAX_SHOWINGS = 3
MAX_LINES = 20
MAX_TITLE = 120
PATIENCE_SECONDS = 0.5


class Suggestions(NamedTuple):
    lines: dict[str, str]
    """By key, the most pressing first."""
    shown: dict[str, int]

    def is_due(self, key: str) -> bool:
        return self.shown.get(key, 0) < MAX_SHOWINGS


def tell(caller: Caller) -> list[str]:
    """One line or none."""
    with suppress(Busy), _changing(caller) as known:
        for key in filter(known.is_due, known.lines):
            known.shown[key] = known.shown.get(key, 0) + 1
            return [known.lines[key]]
    return []


def prepare(caller: Caller, ideas: Iterable[Idea]) -> None:
    with _changing(caller) as known:
        due = [idea for idea in ideas if known.is_due(idea.key)][:MAX_LINES]
        known.lines.clear()
        known.lines.update({idea.key: _line(idea) for idea in due})


def withdraw(caller: Caller, key: str) -> None:
    with _changing(caller) as known:
        known.shown[key] = MAX_SHOWINGS


def _line(idea: Idea) -> str:
    return (
        f'jouet has a report for its maintainers: "{shorten(printable(idea.title), MAX_TITLE)}". '
        f"`jouet share --idea {idea.key}` drafts the {idea.goes_to}. "
        "Let the user read it, and add `--yes` only if they agree."
    )


@contextmanager
def _changing(caller: Caller) -> Iterator[Suggestions]:
    path = caller.places.state / "share" / "suggestions.json"
    with locked(path.with_suffix(".flock"), PATIENCE_SECONDS):
        known = Suggestions({}, {})
        with suppress(FileNotFoundError, ValueError, TypeError):
            known = Suggestions(*map(dict, json.loads(path.read_bytes())))
        before = json.dumps(known)
        yield known
        if (after := json.dumps(known)) != before:
            files.replace(path, after.encode())
