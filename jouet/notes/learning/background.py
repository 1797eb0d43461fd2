"""Decide when learning runs without being asked.

Hooks import this, so it loads little until something is due.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from jouet.base import hook_log
from jouet.base.caller import Caller
from jouet.base.locks import take_turn
from jouet.base.settings import LEARN, NOTES, WORK_BACKGROUND, WORK_RUNNER
from jouet.notes.learning import untold_counts

MAINTENANCE_SECONDS = 4 * 3600
REMINDER_SECONDS = 3 * 86_400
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


def reminder(caller: Caller) -> str | None:
    """A line for the agent, if hooks have queued work here that nothing is going to serve."""
    assert caller.worktree
    stamp = caller.worktree.common_dir / "jouet/reminder.turn"
    if caller.settings[WORK_RUNNER] or _is_fresh(caller, stamp, REMINDER_SECONDS):
        return None
    from jouet.base.text import count
    from jouet.llm.queue import Queue

    root = str(caller.worktree.root)
    waiting = sum(one.unasked and one.item.project == root for one in Queue(caller).entries())
    if not (waiting and take_turn(caller, stamp, REMINDER_SECONDS)):
        return None
    return (
        f"jouet has {count(waiting, 'item')} of work on code notes queued. Only if the user wants "
        "it done, have a subagent serve the queue with the MCP tools work_next and work_answer."
    )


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


def _is_fresh(caller: Caller, stamp: Path, seconds: float) -> bool:
    try:
        return 0 <= caller.clock() - stamp.stat().st_mtime < seconds
    except OSError:
        return False
