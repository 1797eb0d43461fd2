"""What has been going on in a worktree: its checks, its jobs and its daemons."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import gitstate
from jouet.caller import Caller
from jouet.checkout import Checkout
from jouet.checks import fingerprint
from jouet.checks.record import Check
from jouet.handoff.record import DaemonNow, Handoff, JobNow, LastCheck, Tree
from jouet.jobs import daemons as pitchfork
from jouet.jobs import store as jobs
from jouet.jobs.daemons import Daemon
from jouet.places import Worktree
from jouet.tools import NoAnswer

WORTH_RECORDING = ("running", "waiting", "starting", "stopping", "failed", "errored")


def against_the_tree(
    checks: Sequence[Check], checkout: Checkout, status: gitstate.Status, leaving_out: str | None
) -> tuple[LastCheck, ...]:
    """Each check, with whether it still describes this tree."""
    now = None
    if any(check.fingerprint for check in checks):
        now = fingerprint.of(checkout.repository, status, leaving_out)

    def tree(check: Check) -> Tree:
        if not (now and check.fingerprint):
            return "unknown"
        return "same" if check.fingerprint == now else "changed"

    return tuple(LastCheck(**_fields(check), tree=tree(check)) for check in checks)


def _fields(check: Check) -> dict[str, Any]:
    return {name: getattr(check, name) for name in Check.__struct_fields__}


def daemons(checkout: Checkout) -> list[Daemon]:
    """Raises `NoAnswer`, also when the worktree uses pitchfork and it isn't installed."""
    found = pitchfork.of_worktree(checkout)
    if found is None and any((checkout.root / name).exists() for name in pitchfork.CONFIGS):
        raise NoAnswer("pitchfork is not on PATH")
    return found or []


def jobs_now(checkout: Checkout, then: Handoff) -> tuple[JobNow, ...]:
    known = {job.id: job for job in jobs.of_repository(checkout)} if then.jobs else {}
    return tuple(
        JobNow(job.id, job.state, *((now.state, now.exit_code) if now else ("gone", None)))
        for job in then.jobs
        for now in [known.get(job.id)]
    )


def daemons_now(checkout: Checkout, then: Handoff) -> tuple[DaemonNow, ...]:
    if not then.daemons:
        return ()
    try:
        known = {daemon.id: daemon for daemon in _daemons_of(checkout, then)}
    except NoAnswer as error:
        return tuple(
            DaemonNow(d.id, d.status, "unknown", error=error.message) for d in then.daemons
        )
    return tuple(
        DaemonNow(daemon.id, daemon.status, now.status, now.pid, now.error)
        for daemon in then.daemons
        for now in [known.get(daemon.id, Daemon(daemon.id, "gone"))]
    )


def _daemons_of(checkout: Checkout, then: Handoff) -> Iterable[Daemon]:
    """pitchfork names daemons after their worktree, so it is asked in the one that wrote."""
    caller, there = checkout.caller, Worktree.around(Path(then.worktree))
    if there and there.common_dir == checkout.repository.common_dir and there.root != checkout.root:
        checkout = Checkout.of(Caller(there.root, caller.env, caller.pid, caller.clock))
    found = pitchfork.of_worktree(checkout)
    if found is None:
        raise NoAnswer("pitchfork is not on PATH")
    return found
