"""Do the background work that joins several features, and the short parts that a hook does itself.

Hooks import this, so each function loads what it needs when it is called.
"""

from __future__ import annotations

import time
from contextlib import suppress
from pathlib import Path

from jouet.base.caller import Caller
from jouet.base.hook_log import logging_faults
from jouet.base.locks import Busy, locked, next_in_line
from jouet.base.settings import LEARN_SESSIONS
from jouet.notes.learning import background as learning
from jouet.wind import scan_ledger

WIND_LOCK = "wind-unasked.flock"
WIND_SECONDS = 0.25
LARGE_TRANSCRIPT_BYTES = 1 << 20
LEARN_PATIENCE_SECONDS = 120  # What is given up after this is left to the next catch-up.


def wind_briefly(caller: Caller) -> bool:
    """Look for patterns in the ledger. Say whether a backlog, a draft or a promotion is left."""
    from jouet.wind import winding

    started = time.monotonic()
    try:
        with locked(caller.places.state / WIND_LOCK, patience=0):
            winding.take_notes(caller, WIND_SECONDS)
    except Busy:  # Whoever is reading the ledger will note what it shows.
        return False
    backlog = time.monotonic() - started >= WIND_SECONDS and scan_ledger.has_news(caller)
    return backlog or winding.has_tasks_to_draft(caller) or bool(winding.due(caller))


def consider_review_if_small(caller: Caller, transcript: Path) -> bool:
    """See whether a session is worth a review. Say whether it is too large to do that now."""
    if transcript.stat().st_size > LARGE_TRANSCRIPT_BYTES or transcript.suffix == ".zst":
        return True
    from jouet.wind.review import suggesting

    suggesting.consider(caller, transcript)
    return False


def learn(caller: Caller, ended: Path | None = None) -> None:
    """Queue the session that has `ended`, or else all that is due. Then serve the queue if allowed.

    The two steps have a lock each, so that a slow model keeps nothing from being queued.
    """
    from jouet.background import work_kinds
    from jouet.llm import queue, runner

    env = {**caller.env, queue.UNASKED_VARIABLE: "1"}
    caller = Caller(caller.cwd, env, caller.pid, caller.clock)
    state = caller.places.state
    with suppress(Busy), locked(state / "learning.flock", LEARN_PATIENCE_SECONDS):
        _queue_learning(caller, ended)
    if learning.may_spend(caller):
        lock, waiting = state / "work/hooks.lock", state / "work/hooks.waiting"
        with next_in_line(lock, waiting, LEARN_PATIENCE_SECONDS):
            runner.serve(caller, work_kinds.learning())


def _queue_learning(caller: Caller, ended: Path | None) -> None:
    from jouet.notes.learning import distill
    from jouet.store.checkout import Checkout

    with logging_faults(caller, "jouet", "background-distill"), suppress(Busy):
        if ended:
            distill.queue_session(caller, ended)
        elif caller.settings[LEARN_SESSIONS]:
            distill.catch_up(Checkout.of(caller))
    if not ended:
        with logging_faults(caller, "jouet", "background-maintenance"), suppress(Busy):
            learning.maintain_if_due(caller)


def after_commit(caller: Caller) -> None:
    """Store receipts and expire snapshots. `may_need_upkeep` in git.sh has a test for each step."""
    from jouet.checks import receipts
    from jouet.store.checkout import Checkout

    checkout = Checkout.of(caller)
    with logging_faults(caller, "git", "receipts"):
        receipts.flush(checkout)
    checkout.snapshots().expire(checkout.now())
