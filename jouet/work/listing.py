"""What waits for a model, and what has been spent. A lease's token is only for its holder."""

from __future__ import annotations

from typing import Literal

from jouet.caller import Caller
from jouet.records import Record
from jouet.settings import WORK_RUNNER
from jouet.work.queue import Queue
from jouet.work.spending import Spending


class Listed(Record, frozen=True):
    id: str
    kind: str
    state: Literal["waiting", "claimed", "backing_off"]
    estimated_tokens: int
    project: str | None = None
    failure: str | None = None


class Listing(Record, frozen=True):
    estimated_tokens: int
    spent_today: int
    daily_tokens: int
    runner: bool = False
    items: tuple[Listed, ...] = ()


def listing(caller: Caller) -> Listing:
    now, spending = caller.clock(), Spending(caller)
    items = tuple(
        Listed(
            entry.item.id,
            entry.item.kind,
            "claimed" if entry.held(now) else "backing_off" if entry.resting(now) else "waiting",
            entry.item.estimated_tokens,
            entry.item.project,
            entry.failure,
        )
        for entry in Queue(caller).entries()
    )
    estimate = sum(item.estimated_tokens for item in items)
    return Listing(estimate, spending.today(), spending.cap, caller.settings[WORK_RUNNER], items)
