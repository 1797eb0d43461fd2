"""Store what the user has decided about each part of the context."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import msgspec

from jouet.base import files, text
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.locks import locked
from jouet.base.places import Worktree
from jouet.base.records import Moment, Record, redacted
from jouet.base.text import some

if TYPE_CHECKING:
    from jouet.context.waste import Row

DISMISSED_FOR = timedelta(days=30)
PATIENCE_SECONDS = 10

Choice = Literal["off", "remove", "shorten", "light", "medium", "strong", "dismiss"]
State = Literal["unfinished", "applied", "pending", "dismissed", "reverted", "closed"]
"""`unfinished` was cut short while files were written. `pending` waits in a pull request."""

VERBS = {"off": "switch off", "remove": "remove", "shorten": "shorten", "dismiss": "dismiss"}
VERBS |= {"light": "lightly compress", "medium": "compress", "strong": "strongly compress"}


class Subject(Record, frozen=True):
    """A row, as it was when it was decided on."""

    key: str
    kind: str
    name: str
    agent: str = ""
    project: str | None = None
    path: str | None = None
    per_prompt: int = 0


class Side(Record, frozen=True):
    """The sessions that began before a decision, or after it. Each figure is a ratio of sums."""

    sessions: int
    prompts: int
    tokens_per_prompt: int
    """Of input."""
    cost_per_prompt: float | None = None
    """Dollars at list prices, over the prompts whose model has one."""


class Saved(Record, frozen=True):
    """By how much a prompt fell, whatever else changed meanwhile. A rise is negative."""

    tokens_per_prompt: int
    cost_per_prompt: float | None = None

    def __str__(self) -> str:
        tokens, cost = self.tokens_per_prompt, self.cost_per_prompt
        said = f"{'-' * (tokens < 0)}{text.tokens(abs(tokens))} tokens"
        return said if cost is None else f"{said}, {'-' * (cost < 0)}{text.dollars(abs(cost), 4)}"


class Decision(Record, frozen=True):
    number: int
    at: Moment
    action: Choice
    rows: list[Subject]
    via: str
    """The door: `command`, `page` or `session`."""
    state: State
    pull_request: str | None = None
    branch: str | None = None
    reverted_at: Moment | None = None
    before: Side | None = None
    """Only `decision_history` fills this and what follows. None is no sessions."""
    after: Side | None = None
    saved: Saved | None = None

    @property
    def what(self) -> str:
        return f"{VERBS[self.action]} {some([f'{row.kind} {row.name}' for row in self.rows])}"

    @property
    def revertible(self) -> bool:
        return self.state in ("unfinished", "applied", "dismissed")


def folder(caller: Caller) -> Path:
    return caller.places.state / "decisions"


def now(caller: Caller) -> datetime:
    return datetime.fromtimestamp(caller.clock(), UTC)


def load(caller: Caller) -> list[Decision]:
    """Every repository's, the oldest first."""
    return files.read_state(folder(caller) / "decisions.json", list[Decision]) or []


def get(caller: Caller, number: int) -> Decision:
    for decision in load(caller):
        if decision.number == number:
            return decision
    raise NotFound(f"there is no decision {number}", hint="`jouet context --history` lists them")


def record(
    caller: Caller, rows: Sequence[Row], action: Choice, via: str, state: State, **fields: Any
) -> Decision:
    subjects = [msgspec.convert(row, Subject, from_attributes=True) for row in rows]
    with _editing(caller) as decisions:
        number = 1 + max((decision.number for decision in decisions), default=0)
        decision = Decision(number, now(caller), action, subjects, via, state, **fields)
        decisions.append(redacted(decision))
    return decisions[-1]


def update(caller: Caller, number: int, **fields: Any) -> Decision:
    with _editing(caller) as decisions:
        changed = redacted(msgspec.structs.replace(get(caller, number), **fields))
        decisions[:] = [changed if one.number == number else one for one in decisions]
    return changed


def standing(caller: Caller) -> set[str]:
    """The keys of the rows that are decided, and so not to be suggested."""
    lapsed, keys = now(caller) - DISMISSED_FOR, set[str]()
    for decision in load(caller):
        if decision.state == "dismissed" and decision.at > lapsed:
            keys.update(row.key for row in decision.rows)
        elif decision.state in ("applied", "pending"):
            # A part has one key in all repositories, and may be off in only one of them.
            keys.update(row.key for row in decision.rows if row.path or holds(row, caller.worktree))
    return keys


def holds(row: Subject, here: Worktree | None) -> bool:
    """Whether a decision on this row applies in that worktree."""
    if not (row.project and here):
        return True
    there = Worktree.around(Path(row.project))
    return there is not None and there.common_dir.resolve() == here.common_dir.resolve()


@contextmanager
def _editing(caller: Caller) -> Iterator[list[Decision]]:
    with locked(folder(caller) / "decisions.lock", PATIENCE_SECONDS):
        decisions = load(caller)
        yield decisions
        files.replace(folder(caller) / "decisions.json", msgspec.json.encode(decisions))
