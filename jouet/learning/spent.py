"""What learning has cost through the runner. A subagent or a pipe reports no tokens."""

from __future__ import annotations

from collections.abc import Set
from contextlib import suppress

import msgspec

from jouet.caller import Caller
from jouet.work.spending import Call, Spending


def tokens(caller: Caller, days: int, kinds: Set[str]) -> int:
    """On items of these kinds, in any worktree of the caller's repository."""
    here = caller.worktree and str(caller.worktree.common_dir.resolve())
    since, total = caller.clock() - days * 86_400, 0
    for fields in Spending(caller).calls.newest_first():
        with suppress(msgspec.ValidationError):
            call = msgspec.convert(fields, Call)
            if call.repository == here and call.kind in kinds and call.at >= since:
                total += call.tokens
    return total
