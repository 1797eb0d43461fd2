"""The handoff that a hook writes, so that there is one even when nobody remembered to."""

from __future__ import annotations

from contextlib import suppress

from msgspec.structs import replace

from jouet.checkout import Checkout
from jouet.errors import Failed
from jouet.handoff import file, store
from jouet.handoff.compose import Request, compose
from jouet.handoff.record import Facts, Handoff

OBSERVED = (*Facts.__struct_fields__, "processes", "checks", "jobs", "daemons")


def hand_off_unasked(checkout: Checkout, session: str | None) -> Handoff | None:
    """Uses no network. None if the worktree's latest handoff already says the same."""
    new = compose(checkout, Request(session=session, automatic=True))
    path, own = store.latest_file(checkout), None
    with suppress(Failed):
        own = file.read(path)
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
    if own and all(getattr(own, name) == getattr(new, name) for name in (*OBSERVED, "note")):
        return None
    store.add(checkout, new)
    file.write(path, new)
    return new


def _carry(old: Handoff, new: Handoff, checkout: Checkout) -> Handoff:
    """What only a deliberate handoff has, and a hook must therefore not push out of sight."""
    origin = old.origin
    if new.written_at - origin.written_at > store.retention(checkout):
        return new
    same_branch = origin.branch == new.home_branch
    carried = {
        "note": old.note,
        "pr": old.pr if same_branch else None,
        "changes": old.changes if same_branch and (new.uncommitted or new.untracked) else None,
    }
    return replace(new, carried_from=origin, **carried) if any(carried.values()) else new
