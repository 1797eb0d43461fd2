"""Count the code notes by status, without the index, which may need rebuilding."""

from __future__ import annotations

from collections import Counter

import gitstate
from jouet.notes import store
from jouet.notes.code import Code
from jouet.notes.code_cache import CodeCache
from jouet.notes.freshness import judge
from jouet.store.checkout import Checkout


def statuses(checkout: Checkout, budget_seconds: float) -> Counter[str]:
    """The notes that the budget has no time for are counted as `not checked`."""
    clock, code = checkout.caller.clock, Code(checkout.caller)
    code.cache = CodeCache(code.cache.file, read_only=True)
    records, deadline = store.collection(checkout).read(), clock() + budget_seconds
    counted = Counter(fresh=0)
    for done, id in enumerate(records):
        if clock() > deadline:
            counted["not checked"] = len(records) - done
            break
        try:
            note = records[id]
        except gitstate.Damaged:
            counted["damaged"] += 1
            continue
        if not (note.archived or note.proposed):
            counted[judge(code, note).status] += 1
    return counted
