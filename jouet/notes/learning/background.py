"""Decide when learning runs without being asked.

Hooks import this, so it loads little until something is due.
"""

from __future__ import annotations

from contextlib import suppress

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.locks import take_turn
from jouet.base.settings import LEARN, NOTES, WORK_BACKGROUND, WORK_RUNNER
from jouet.notes.learning import untold_counts

MAINTENANCE_SECONDS = 4 * 3600
HOW_TO_STOP = " Hooks start the runner for this; `work.background = false` stops that."


def is_on(caller: Caller) -> bool:
    return caller.settings.all_on(LEARN, NOTES) and bool(caller.worktree)


def may_spend(caller: Caller) -> bool:
    return caller.settings[WORK_RUNNER] and caller.settings[WORK_BACKGROUND]


def maintain_if_due(caller: Caller) -> None:
    from jouet.notes import mark

    assert caller.worktree
    stamp = caller.worktree.common_dir / "jouet/maintenance.turn"
    if mark(caller.worktree) and take_turn(caller, stamp, MAINTENANCE_SECONDS):
        from jouet.notes.learning import maintenance
        from jouet.store.checkout import Checkout

        for fault in maintenance.run(Checkout.of(caller)).faults:
            hook_log.fault(caller, "jouet", "background-maintenance", fault)


def report(caller: Caller) -> str | None:
    """Return a line for the user about what has been learned since the last one."""
    line = untold_counts.take(caller)
    if line and may_spend(caller) and WORK_BACKGROUND.key not in caller.settings.chosen:
        # Whoever turned the runner on by hand may not know that hooks start it.
        told = caller.places.state / "work-background.told"
        with suppress(OSError):
            told.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            told.touch(exist_ok=False)
            line += HOW_TO_STOP
    return line
