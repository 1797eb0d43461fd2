"""The handoff that a session leaves without being asked, and what the next one hears of it."""

from __future__ import annotations

from jouet.agents.events import Reply
from jouet.base.errors import NotFound
from jouet.base.places import LATEST_HANDOFF
from jouet.base.settings import HANDOFF_AUTO
from jouet.hook.invocation import Visit
from jouet.store import refs


def leave(visit: Visit) -> None:
    caller = visit.caller
    if caller.worktree and caller.settings[HANDOFF_AUTO]:
        from jouet.handoff.write import hand_off_unasked
        from jouet.store.checkout import Checkout

        hand_off_unasked(Checkout.of(caller), visit.event.session)


def greet(visit: Visit) -> Reply | None:
    worktree = visit.caller.worktree
    if worktree is None:
        return None
    # A handoff that came by sync, or from a worktree that is gone, is in the ref alone.
    if not ((worktree.git_dir / LATEST_HANDOFF).exists() or refs.mark(worktree, "handoffs")):
        return None
    from jouet.handoff.pickup import pick_up
    from jouet.handoff.session_start import briefing
    from jouet.store.checkout import Checkout

    checkout = Checkout.of(visit.caller)
    try:
        report = pick_up(checkout, ask_entire=False)
    except NotFound:
        return None
    return Reply(context=briefing(report, checkout.now()))
