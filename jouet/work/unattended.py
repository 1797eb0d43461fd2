"""Serving the queue for a hook, with nobody watching."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping

from jouet.caller import Caller
from jouet.errors import Precondition
from jouet.work import outage
from jouet.work.kinds import Kind
from jouet.work.queue import Queue
from jouet.work.runner import Runner

PASSES = 3  # An answer may queue more, and so may a session that ends meanwhile.
MOST_OVER_CAP = 3  # Finding that an item doesn't fit costs the making of its prompt.


def serve(caller: Caller, kinds: Mapping[str, Kind]) -> None:
    queue, resting = Queue(caller), outage.resting(caller)
    waiting = [item for item in queue.waiting() if item.kind in kinds]
    if not waiting or "" in resting:
        return
    try:
        runner = Runner(caller, kinds, resting)
    except Precondition as error:  # There is no CLI to call.
        outage.note(caller, error.message)
        queue.release(queue.claim(waiting[0].id).token, failure=error.message)
        return
    results = Counter[str]()
    for _ in range(PASSES):
        for outcome in runner.run():
            results[outcome.result] += 1
            if results["over_cap"] >= MOST_OVER_CAP:
                return
        if not results.pop("done", 0):
            return
