"""Putting a handoff together. Whatever can't be gathered becomes one line, and stops nothing."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import msgspec

import gitstate
from jouet import snapshots
from jouet.checkout import Checkout
from jouet.checks import receipts
from jouet.errors import Failed, describe
from jouet.github.pull_request import PullRequest
from jouet.handoff import activity, gather, store
from jouet.handoff.record import FORMAT, Handoff, SavedChanges, this_machine
from jouet.jobs import store as jobs
from jouet.records import Record, redacted
from jouet.text import unicode

QUESTIONS_AT_ONCE = 3

T = TypeVar("T")


class Request(Record, frozen=True):
    note: str | None = None
    with_changes: bool = False
    pr: bool = True
    session: str | None = None
    automatic: bool = False
    """Written by a hook, and so without the network."""


def compose(checkout: Checkout, request: Request, file: Path | None = None) -> Handoff:
    repository = checkout.repository
    id, own_file = os.urandom(4).hex(), gather.path_in(repository, file)
    session = request.session or checkout.caller.session
    missing: list[str] = []

    def attempt(what: str, question: Callable[[], T]) -> T | None:
        try:
            return question()
        except (Failed, gitstate.GitStateError, OSError) as error:
            missing.append(f"{what}: {error}")
        except Exception as error:  # No bug of ours may cost the user the rest of the handoff.
            missing.append(f"{what}: {describe(error)}")
        return None

    with ThreadPoolExecutor(QUESTIONS_AT_ONCE) as pool:
        asking_git = pool.submit(gitstate.read_status, repository)
        asking_github = pool.submit(attempt, "PR", lambda: _pull_request(checkout, request))
        asking_pitchfork = pool.submit(attempt, "daemons", lambda: activity.daemons(checkout))
        # The slow imports, and the look at processes, fit into the time that git takes.
        import_module("gitstate.collection")
        from jouet.handoff.processes import in_background

        # What an earlier session ran is still worth passing on when this one ran nothing.
        whose = None if request.automatic else session
        checks = attempt("checks", lambda: receipts.latest(checkout, whose)) or []
        own_jobs = attempt("jobs", lambda: jobs.of_worktree(checkout)) or []
        daemons = asking_pitchfork.result() or []
        apart = jobs.pids(own_jobs) | {daemon.pid for daemon in daemons if daemon.pid}
        processes = attempt(
            "processes", lambda: in_background(checkout.root, checkout.caller, apart)
        )
        status = asking_git.result()
        last_checks = activity.against_the_tree(checks, checkout, status, own_file)
        facts = gather.facts(repository, status, leaving_out=own_file)
        pr = asking_github.result()

    if session is None and not request.automatic:
        missing.append("checks: no session ID, so any listed are this worktree's latest")
    changes, left_out = (
        _save_changes(checkout, id, own_file) if request.with_changes else (None, [])
    )
    handoff = Handoff(
        **msgspec.structs.asdict(facts),
        format=FORMAT,
        id=id,
        written_at=checkout.now(),
        machine=this_machine(),
        session=session and unicode(session),
        note=request.note and unicode(request.note).strip(),
        pr=pr,
        checks=last_checks,
        processes=processes or (),
        jobs=tuple(own_jobs),
        daemons=tuple(daemon for daemon in daemons if daemon.status in activity.WORTH_RECORDING),
        changes=changes,
        automatic=request.automatic,
        not_gathered=tuple(map(unicode, (*sorted(missing), *left_out))),
    )
    return redacted(handoff)


def _pull_request(checkout: Checkout, request: Request) -> PullRequest | None:
    if request.automatic:
        raise Failed("an automatic handoff doesn't ask GitHub")
    if not request.pr:
        raise Failed("skipped with --no-pr")
    from jouet.github.status import of_branch

    return of_branch(checkout)


def _save_changes(
    checkout: Checkout, id: str, own_file: str | None
) -> tuple[SavedChanges | None, list[str]]:
    snapshot = snapshots.save(
        checkout,
        label=f"handoff {id}",
        keep_for=store.lifetime(checkout),
        only=lambda path: path != own_file,
    )
    if snapshot is None:
        return None, []
    left_out = [f"changes not saved: {unicode(what)}" for what in snapshot.left_out]
    return SavedChanges(snapshot.id, len(snapshot.paths), snapshot.expires), left_out
