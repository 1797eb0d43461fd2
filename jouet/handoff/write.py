"""Handing off: gather the facts, save the changes if asked, and keep the result."""

from __future__ import annotations

import os
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

import msgspec

import gitstate
from jouet import snapshots
from jouet.checkout import Checkout
from jouet.errors import SANDBOX_HINT, Precondition
from jouet.handoff import file as handoff_file
from jouet.handoff import gather, store
from jouet.handoff.record import FORMAT, Handoff, SavedChanges
from jouet.records import Record, redacted
from jouet.text import unicode

MAX_NOTE = 64_000
SESSION_VARIABLES = ("JOUET_SESSION_ID", "CLAUDE_CODE_SESSION_ID", "CODEX_SESSION_ID")
READ_ONLY_HINT = "`jouet handoff -o FILE`, without --with-changes, writes a handoff elsewhere"


class Request(Record, frozen=True):
    note: str | None = None
    with_changes: bool = False
    pr: bool = True
    session: str | None = None


class Written(Record, frozen=True, kw_only=True):
    path: str | None = None
    handoff: Handoff
    expired: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()


def hand_off(
    checkout: Checkout, request: Request, *, file: Path | None = None, as_latest: bool = True
) -> Written:
    """Make a handoff this worktree's latest, or else write it to `file`, or else only return it.

    One that saves changes is always stored too, so that they can't be lost with a file.
    """
    if len(request.note or "") > MAX_NOTE:
        raise Precondition(f"the note is longer than {MAX_NOTE} characters")
    if file:
        handoff_file.check_replaceable(file)
    try:
        handoff = compose(checkout, request, file)
        stored = as_latest or handoff.changes
        expired, damaged = store.add(checkout, handoff) if stored else ([], [])
    except gitstate.ReadOnly as error:
        raise Precondition(str(error), hint=f"{READ_ONLY_HINT}; {SANDBOX_HINT}") from error
    path = store.latest_file(checkout) if as_latest else file
    if path:
        handoff_file.write(path, handoff)
    shown = unicode(path.absolute()) if path else None
    return Written(path=shown, handoff=handoff, expired=tuple(expired), warnings=tuple(damaged))


def compose(checkout: Checkout, request: Request, file: Path | None = None) -> Handoff:
    repository, caller = checkout.repository, checkout.caller
    id, own_file = os.urandom(4).hex(), gather.path_in(repository, file)
    with ThreadPoolExecutor() as pool:
        status = pool.submit(gitstate.read_status, repository)
        # The slow imports, and the look at processes, fit into the time that git takes.
        import_module("gitstate.collection")
        from jouet.handoff.processes import in_background

        processes = in_background(checkout.root, caller.pid)
        facts = gather.facts(repository, status.result(), leaving_out=own_file)

    session = request.session or next(filter(None, map(caller.env.get, SESSION_VARIABLES)), None)
    missing = [] if request.pr else ["PR: skipped with --no-pr"]
    if session is None:
        missing.append("session: no session ID")
    changes, left_out = (
        _save_changes(checkout, id, own_file) if request.with_changes else (None, [])
    )
    handoff = Handoff(
        **msgspec.structs.asdict(facts),
        format=FORMAT,
        id=id,
        written_at=checkout.now(),
        session=session and unicode(session),
        note=request.note and unicode(request.note).strip(),
        processes=processes,
        changes=changes,
        not_gathered=(*missing, *left_out),
    )
    return redacted(handoff)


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
