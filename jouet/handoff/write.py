"""Put a handoff together and store it, when the user asks or when a session ends."""

from __future__ import annotations

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

import gitstate
from jouet import agents
from jouet.base.errors import SANDBOX_HINT, Failed, Precondition, describe
from jouet.base.records import Record, redacted
from jouet.base.text import unicode
from jouet.checks import receipts
from jouet.checks.fingerprint import index_listing
from jouet.github.pull_request import PullRequest
from jouet.handoff import gather, lineage, saving, store
from jouet.handoff.record import FORMAT, Facts, Handoff, this_machine
from jouet.jobs.store import of_worktree, pids
from jouet.sessions.live import Session
from jouet.store.checkout import Checkout

# Putting a handoff together. Whatever can't be gathered becomes one line, and stops nothing.

QUESTIONS_AT_ONCE = 3

T = TypeVar("T")


class Request(Record, frozen=True):
    note: str | None = None
    with_changes: bool = False
    pr: bool = True
    session: str | None = None
    agent: str | None = None
    automatic: bool = False
    """Written by a hook, and so without the network."""


def compose(
    checkout: Checkout, request: Request, file: Path | None = None, *, as_latest: bool = False
) -> Handoff:
    repository = checkout.repository
    id, own_file = os.urandom(4).hex(), gather.path_in(repository, file)
    session = request.session or agents.session_id(checkout.caller.env)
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
        asking_pitchfork = pool.submit(attempt, "daemons", lambda: gather.daemons(checkout))
        # The slow imports, and the look at processes, fit into the time that git takes.
        import_module("gitstate.collection")
        from jouet.handoff.processes import in_background

        # What an earlier session ran is still worth passing on when this one ran nothing.
        whose = None if request.automatic else session
        checks = attempt("checks", lambda: receipts.latest(checkout, whose)) or []
        is_compared = any(check.fingerprint for check in checks)
        listing = pool.submit(index_listing, repository) if is_compared else None
        own_jobs = attempt("jobs", lambda: of_worktree(checkout)) or []
        daemons = asking_pitchfork.result() or []
        apart = pids(own_jobs) | {daemon.pid for daemon in daemons if daemon.pid}
        processes = attempt(
            "processes", lambda: in_background(checkout.root, checkout.caller, apart)
        )
        status = asking_git.result()
        asking_facts = pool.submit(gather.facts, repository, status, leaving_out=own_file)
        index = listing.result() if listing else None
        last_checks = gather.against_the_tree(checks, checkout, status, own_file, index)
        facts = asking_facts.result()
        pr = asking_github.result()

    changes, left_out = None, list[str]()
    if request.with_changes:
        changes, left_out = saving.save_changes(checkout, id, own_file, is_series=as_latest)
    elif as_latest:
        changes, left_out = attempt("changes", lambda: saving.update(checkout, facts)) or (None, [])
    handoff = Handoff(
        **msgspec.structs.asdict(facts),
        format=FORMAT,
        id=id,
        written_at=checkout.now(),
        machine=this_machine(),
        session=session and unicode(session),
        agent=request.agent or (session and Session.of(checkout.caller, session).agent) or None,
        note=request.note and unicode(request.note).strip(),
        pr=pr,
        checks=last_checks,
        processes=processes or (),
        jobs=tuple(own_jobs),
        daemons=tuple(daemon for daemon in daemons if daemon.status in gather.WORTH_RECORDING),
        changes=changes,
        automatic=request.automatic,
        not_gathered=tuple(map(unicode, (*sorted(missing), *left_out))),
    )
    return redacted(handoff)


def _pull_request(checkout: Checkout, request: Request) -> PullRequest | None:
    if request.automatic or not request.pr:
        return None
    from jouet.github.remotes import NoRemote
    from jouet.github.status import of_branch

    with suppress(NoRemote):
        return of_branch(checkout)
    return None


OBSERVED = (*Facts.__struct_fields__, "processes", "checks", "jobs", "daemons", "note")


def hand_off_unasked(
    checkout: Checkout, session: str | None, agent: str | None = None
) -> Handoff | None:
    """Uses no network. None if the worktree's latest handoff already says the same."""
    new = compose(checkout, Request(session=session, agent=agent, automatic=True), as_latest=True)
    path, own = store.latest_file(checkout), None
    with suppress(Failed):
        own = store.read(path)
    related = [
        old
        for old in store.newest_first(checkout)[0]
        if old.same_work(new) and old.origin.branch == new.home_branch
    ]
    # Another branch's note is better than none, but never takes the place of this branch's.
    for old in filter(None, [*related[:1], own]):
        new = new if new.carried_from else _carry(old, new, checkout)
    if own and any(line.startswith("daemons:") for line in new.not_gathered):
        new = replace(new, daemons=own.daemons)
    if own and not _has_news(checkout, own, new):
        return None
    store.add(checkout, new)
    store.write(path, new)
    return new


def _has_news(checkout: Checkout, old: Handoff, new: Handoff) -> bool:
    """A session that changed nothing doesn't push the words of the one that did out of sight."""
    if any(getattr(old, name) != getattr(new, name) for name in OBSERVED):
        return True
    if new.changes and new.changes.series:
        was = old.changes and (old.changes.snapshot, old.changes.series)
        if was != (new.changes.snapshot, new.changes.series):
            return True
    if saving.left_out(old) != saving.left_out(new):
        return True
    if new.session is None or new.session == old.session:
        return False
    session, root = Session.of(checkout.caller, new.session), str(checkout.root)
    if not old.automatic:
        return session.has_edited(root)
    return not old.session or session.worked_in(root)


def _carry(old: Handoff, new: Handoff, checkout: Checkout) -> Handoff:
    """What only a deliberate handoff has, and a hook must therefore not push out of sight."""
    origin = old.origin
    if new.written_at - origin.written_at > store.retention(checkout):
        return new
    same_branch = origin.branch == new.home_branch
    is_dirty = bool(new.uncommitted or new.untracked)
    has_work = same_branch and is_dirty and lineage.has_had(checkout, old, new)
    saved = replace(old.changes, series=None) if old.changes and has_work else None
    carried: dict[str, object] = {
        "note": old.note,
        "pr": old.pr if same_branch else None,
        **({} if new.changes else {"changes": saved}),
    }
    return replace(new, carried_from=origin, **carried) if any(carried.values()) else new


MAX_NOTE = 64_000
READ_ONLY_HINT = "`jouet handoff -o FILE`, without --with-changes, writes a handoff elsewhere"


class Written(Record, frozen=True, kw_only=True):
    path: str | None = None
    handoff: Handoff
    expired: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    goes_to: tuple[str, ...] = ()
    """The remotes that sync takes the saved work to."""
    stays_here: tuple[str, ...] = ()
    """The work that can't go with it."""


def hand_off(
    checkout: Checkout, request: Request, *, file: Path | None = None, as_latest: bool = True
) -> Written:
    """Make a handoff this worktree's latest, or else write it to `file`, or else only return it.

    One that saves changes is always stored too, so that they can't be lost with a file.
    """
    if len(request.note or "") > MAX_NOTE:
        raise Precondition(f"the note is longer than {MAX_NOTE} characters")
    if file:
        store.check_replaceable(file)
    try:
        handoff = compose(checkout, request, file, as_latest=as_latest)
        stored = as_latest or handoff.changes
        expired, damaged = store.add(checkout, handoff) if stored else ([], [])
        if as_latest and request.with_changes and handoff.changes:
            saving.start(checkout, handoff, handoff.id, handoff.changes.snapshot)
    except gitstate.ReadOnly as error:
        raise Precondition(str(error), hint=f"{READ_ONLY_HINT}; {SANDBOX_HINT}") from error
    path = store.latest_file(checkout) if as_latest else file
    if path:
        store.write(path, handoff)
    if stored:
        try:
            receipts.flush(checkout)
        except gitstate.GitStateError as error:
            damaged.append(f"check receipts were not stored: {error}")
    shown = unicode(path.absolute()) if path else None
    return Written(path=shown, handoff=handoff, expired=tuple(expired), warnings=tuple(damaged))


def stop_saving(checkout: Checkout) -> bool:
    """Have later handoffs of this branch save nothing. Return False if they wouldn't have."""
    repository = checkout.repository
    return saving.stop(checkout, gather.facts(repository, gitstate.read_status(repository)))


def forget(checkout: Checkout, prefix: str) -> str:
    id = store.forget(checkout, prefix)
    saving.forget(checkout, id)
    return id
