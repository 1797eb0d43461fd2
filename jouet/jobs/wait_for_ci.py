"""Wait for GitHub's checks."""

from __future__ import annotations

from jouet.base.errors import NotFound
from jouet.base.text import some
from jouet.github.answers import Garbled, Transient
from jouet.github.checks import Checks, checks
from jouet.jobs.waits import Patience
from jouet.store.checkout import Checkout

PAUSES = (5, 30)
APPEAR_SECONDS = 60
FAULT_PAUSES = (10, 60)
FAULTS_IN_A_ROW = 5


def settled(checkout: Checkout, which: str | None, patience: Patience) -> Checks:
    """The checks once one has failed, all have passed, or the missing ones are overdue."""
    faults, commit, last_activity = 0, "", 0.0
    while True:
        try:
            found = checks(checkout, which)
        except (Transient, Garbled) as fault:
            wait = fault.wait if isinstance(fault, Transient) else 0
            if (faults := faults + 1) == FAULTS_IN_A_ROW or wait > max(patience.left, 0):
                raise
            patience.pause(fault.message, *(max(pause, wait) for pause in FAULT_PAUSES))
            continue
        faults = 0
        if found.pending or found.commit != commit:
            commit, last_activity = found.commit, patience.spent
        awaited = found.pending + found.missing
        if found.failing or (found.passed and not awaited):
            return found
        state = f"waiting for {some(awaited)}" if awaited else f"{commit[:12]} has no checks"
        if patience.spent - last_activity >= APPEAR_SECONDS:
            if found.missing:
                return found
            raise NotFound(f"{state} after {APPEAR_SECONDS} s")
        patience.pause(state, *PAUSES)
