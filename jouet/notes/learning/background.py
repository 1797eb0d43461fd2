"""Decide when learning runs without being asked.

Hooks import this, so it loads little until something is due.
"""

from __future__ import annotations

from pathlib import Path

from jouet.base import detached, hook_log
from jouet.base.caller import Caller
from jouet.base.settings import LEARN, LEARN_SESSIONS, NOTES, WORK_BACKGROUND, WORK_RUNNER

CATCH_UP_SECONDS = 600  # `learning_is_due` in hook/git.sh has this and the stamp's name too.
MAINTENANCE_SECONDS = 4 * 3600
REMINDER_SECONDS = 3 * 86_400


def is_on(caller: Caller) -> bool:
    # A broken settings file may be the one that turns learning off.
    settings = caller.settings
    return bool(settings[LEARN] and settings[NOTES] and caller.worktree and not settings.errors)


def may_spend(caller: Caller) -> bool:
    return caller.settings[WORK_RUNNER] and caller.settings[WORK_BACKGROUND]


def take_turn(caller: Caller) -> bool:
    """Whether this caller is the one to start the worktree's next catch-up."""
    assert caller.worktree
    return _take(caller, caller.worktree.git_dir / "jouet/learning.turn", CATCH_UP_SECONDS)


def queue_session(caller: Caller, transcript: Path) -> None:
    from jouet.notes.learning import distill

    distill.queue_session(caller, transcript)


def catch_up(caller: Caller) -> None:
    if caller.settings[LEARN_SESSIONS]:
        from jouet.notes.learning import distill
        from jouet.store.checkout import Checkout

        distill.catch_up(Checkout.of(caller))


def maintain_if_due(caller: Caller) -> None:
    from jouet.notes import mark

    assert caller.worktree
    stamp = caller.worktree.common_dir / "jouet/maintenance.turn"
    if mark(caller.worktree) and _take(caller, stamp, MAINTENANCE_SECONDS):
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
    if not (waiting and _take(caller, stamp, REMINDER_SECONDS)):
        return None
    return (
        f"jouet has {count(waiting, 'item')} of work on code notes queued. Only if the user wants "
        "it done, have a subagent serve the queue with the MCP tools work_next and work_answer."
    )


def _take(caller: Caller, stamp: Path, every_seconds: float) -> bool:
    if _is_fresh(caller, stamp, every_seconds):
        return False
    try:
        return detached.take_turn(caller, stamp, every_seconds)
    except OSError:  # Notes couldn't be written to this repository either.
        return False


def _is_fresh(caller: Caller, stamp: Path, seconds: float) -> bool:
    try:
        return 0 <= caller.clock() - stamp.stat().st_mtime < seconds
    except OSError:
        return False
