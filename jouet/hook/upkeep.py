"""The chores that follow a commit, merge or rewrite, done in the background."""

from __future__ import annotations

from contextlib import ExitStack, suppress
from pathlib import Path

from jouet import hooklog, locks
from jouet.caller import Caller

PATIENCE_SECONDS = 60


def store_receipts(caller: Caller) -> None:
    from jouet.checkout import Checkout
    from jouet.checks import receipts

    receipts.flush(Checkout.of(caller))


def expire_snapshots(caller: Caller) -> None:
    from jouet.checkout import Checkout

    checkout = Checkout.of(caller)
    checkout.snapshots().expire(checkout.now())


def sync_if_due(caller: Caller) -> None:
    from jouet.sync import background

    background.start(caller)


STEPS = (store_receipts, expire_snapshots, sync_if_due)
"""A new step also needs its sign in `may_need_upkeep` in git.sh."""


def run(caller: Caller, common_dir: Path, hook: str) -> None:
    """One runs and one waits. A third leaves, since the one that waits will do its work too."""
    with suppress(locks.Busy), ExitStack() as turn:
        with locks.locked(common_dir / "jouet/upkeep-next.lock", 0):
            turn.enter_context(locks.locked(common_dir / "jouet/upkeep.lock", PATIENCE_SECONDS))
        for step in STEPS:
            try:
                step(caller)
            except Exception as error:  # The other steps don't depend on it.
                hooklog.fault(caller, "git", hook, error)
