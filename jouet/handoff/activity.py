"""What has been going on in a worktree: its checks, its jobs and its daemons."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from msgspec.structs import replace

import gitstate
from jouet.checkout import Checkout
from jouet.checks import fingerprint, receipts
from jouet.checks.record import Check
from jouet.handoff.record import DaemonNow, Handoff, JobNow, LastCheck
from jouet.jobs import daemons as pitchfork
from jouet.jobs import store as jobs
from jouet.jobs.daemons import Daemon
from jouet.places import Worktree
from jouet.text import code, literal, shorten
from jouet.tools import NoAnswer

WORTH_RECORDING = (*pitchfork.UP, "stopping", "failed", "errored")


def against_the_tree(
    checks: Sequence[Check], checkout: Checkout, status: gitstate.Status, own_file: str | None
) -> tuple[LastCheck, ...]:
    """Each check, with whether it still describes this tree, the handoff's own file aside."""
    now = with_file = None
    if any(check.fingerprint for check in checks):
        tree = fingerprint.Tree(checkout.repository, status)
        with_file = tree.digest()
        now = tree.digest([own_file]) if own_file else with_file

    def judged(check: Check) -> LastCheck:
        fields = {name: getattr(check, name) for name in Check.__struct_fields__}
        if check.fingerprint is None:
            return LastCheck(**fields, tree="unknown")
        if check.fingerprint not in (now, with_file):
            return LastCheck(**fields, tree="changed")
        return replace(LastCheck(**fields, tree="same"), fingerprint=now)

    return tuple(map(judged, checks))


def checks_now(checkout: Checkout, then: Handoff) -> list[Check]:
    """The last of each kind. A run that the handoff missed may say the opposite of one it has."""
    runs = sorted([*receipts.latest(checkout, None), *then.checks], key=lambda run: run.at)
    last: dict[str, Check] = {run.kind: run for run in runs}
    return [last[kind] for kind in ("test", "lint", "build") if kind in last]


def jobs_since(checkout: Checkout, then: Handoff) -> Iterator[str]:
    for job in jobs.of_worktree(checkout):
        if job.started_at > then.written_at:
            command = code(shorten(job.command, 80))
            yield f"Job {literal(job.label)} began after the handoff ({job.summary}): {command}"


def daemons(checkout: Checkout) -> list[Daemon]:
    """Raises `NoAnswer`, also when the worktree uses pitchfork and it isn't installed."""
    found = pitchfork.of_worktree(checkout)
    if found is None and pitchfork.configured(checkout):
        raise NoAnswer("pitchfork is not on PATH")
    return found or []


def jobs_now(checkout: Checkout, then: Handoff) -> tuple[JobNow, ...]:
    known = {job.id: job for job in jobs.of_repository(checkout)} if then.jobs else {}
    absent = "elsewhere" if then.from_elsewhere else "gone"
    return tuple(
        JobNow(job.id, job.state, *((now.state, now.exit_code) if now else (absent, None)))
        for job in then.jobs
        for now in [known.get(job.id)]
    )


def daemons_now(checkout: Checkout, then: Handoff) -> tuple[DaemonNow, ...]:
    if not then.daemons:
        return ()
    try:
        if then.from_elsewhere:
            raise NoAnswer("the daemons are on another machine")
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
        checkout = Checkout.of(caller.at(there.root))
    if not pitchfork.configured(checkout):
        # Switching to a branch without the file stops no daemon.
        raise NoAnswer("the worktree has no pitchfork.toml now")
    return daemons(checkout)
