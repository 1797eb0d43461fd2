"""The chores that follow a commit, merge or rewrite, done in the background."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path

from jouet.background.one_at_a_time import next_in_line
from jouet.base import hook_log, locks
from jouet.base.caller import Caller

PATIENCE_SECONDS = 60


def store_receipts(caller: Caller) -> None:
    from jouet.checks import receipts
    from jouet.store.checkout import Checkout

    receipts.flush(Checkout.of(caller))


def expire_snapshots(caller: Caller) -> None:
    from jouet.store.checkout import Checkout

    checkout = Checkout.of(caller)
    checkout.snapshots().expire(checkout.now())


def sync_if_due(caller: Caller) -> None:
    from jouet.sync import background

    background.start(caller)


def learn_if_due(caller: Caller) -> None:
    from jouet.hook import learning

    learning.start(caller)


STEPS = (store_receipts, expire_snapshots, sync_if_due, learn_if_due)
"""A new step also needs its sign in `may_need_upkeep` in git.sh."""


def run(caller: Caller, common_dir: Path, hook: str) -> None:
    with suppress(locks.Busy), next_in_line(common_dir / "jouet/upkeep.lock", PATIENCE_SECONDS):
        for step in STEPS:
            try:
                step(caller)
            except Exception as error:  # The other steps don't depend on it.
                hook_log.fault(caller, "git", hook, error)
