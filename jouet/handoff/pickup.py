"""Picking up: choose a handoff, restore its changes if asked, and compare it with the checkout."""

from __future__ import annotations

from pathlib import Path

import msgspec

import gitstate
from jouet.checkout import Checkout
from jouet.errors import NotFound, Precondition
from jouet.handoff import drift, gather, store
from jouet.handoff import file as handoff_file
from jouet.handoff.record import Facts, Handoff, Pickup, Restored, redacted
from jouet.text import literal, unicode


def pick_up(
    checkout: Checkout,
    *,
    file: Path | None = None,
    source: str | None = None,
    restore: bool = False,
) -> Pickup:
    """Without `restore` this writes nothing, so it works in a read-only git dir."""
    facts = _facts_now(checkout, file)
    chosen = _choose(checkout, facts, file, source)
    restored = None
    if restore:
        restored = _restore(checkout, chosen.handoff)
        facts = _facts_now(checkout, file)
    drifted = drift.since(chosen.handoff, drift.Now(facts, checkout.repository))
    return msgspec.structs.replace(chosen, restored=restored, drift=drifted, accurate=not drifted)


def _facts_now(checkout: Checkout, file: Path | None) -> Facts:
    status = gitstate.read_status(checkout.repository)
    return redacted(gather.facts(checkout.repository, status, leaving_out=file))


def _choose(checkout: Checkout, here: Facts, file: Path | None, source: str | None) -> Pickup:
    if source is not None:
        handoff, damaged = store.find(checkout, source)
        return Pickup(handoff=handoff, warnings=tuple(damaged))
    path = file or store.latest_file(checkout)
    if file or path.exists():
        return Pickup(path=unicode(path.absolute()), handoff=handoff_file.read(path))

    handoffs, damaged = store.newest_first(checkout)
    for handoff in handoffs:
        same_place = here.home_branch or handoff.worktree == here.worktree
        if handoff.home_branch == here.home_branch and same_place:
            fallback = (
                f"This worktree has no handoff; this is the newest for {literal(here.title)}."
            )
            return Pickup(handoff=handoff, fallback=fallback, warnings=tuple(damaged))
    hint = "`jouet handoff --list` shows the others" if handoffs else "`jouet handoff` writes one"
    raise NotFound("; ".join(["this worktree has no handoff", *damaged]), hint=hint)


def _restore(checkout: Checkout, handoff: Handoff) -> Restored:
    if handoff.changes is None:
        hint = "`jouet handoff --list` shows which did; `--with-changes` saves them"
        raise NotFound(f"handoff {handoff.id} saved no changes", hint=hint)
    try:
        done = checkout.snapshots().restore(handoff.changes.snapshot)
    except KeyError:
        gone = "have expired, were forgotten, or are in another clone"
        raise NotFound(f"the changes of handoff {handoff.id} {gone}") from None
    except gitstate.RestoreConflict as error:
        start = f" at {handoff.head.commit[:12]}" if handoff.head else ""
        hint = f"nothing was changed; they restore cleanly in a new worktree{start}"
        raise Precondition(str(error), hint=hint) from error
    return Restored(
        *(tuple(map(unicode, paths)) for paths in (done.written, done.merged, done.unchanged))
    )
