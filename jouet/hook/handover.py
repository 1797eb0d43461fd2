"""The handoff that a session leaves without being asked, and what the next one hears of it."""

from __future__ import annotations

from jouet import refs
from jouet.agents.events import Reply
from jouet.errors import NotFound
from jouet.hook.visit import Visit
from jouet.places import LATEST_HANDOFF
from jouet.settings import HANDOFF_AUTO


def leave(visit: Visit) -> None:
    caller = visit.caller
    if caller.worktree and caller.settings[HANDOFF_AUTO]:
        from jouet.checkout import Checkout
        from jouet.handoff.automatic import hand_off_unasked

        hand_off_unasked(Checkout.of(caller), visit.event.session)


def greet(visit: Visit) -> Reply | None:
    worktree = visit.caller.worktree
    if worktree is None:
        return None
    # A handoff that came by sync, or from a worktree that is gone, is in the ref alone.
    if not ((worktree.git_dir / LATEST_HANDOFF).exists() or refs.mark(worktree, "handoffs")):
        return None
    from jouet.checkout import Checkout
    from jouet.handoff.briefing import briefing
    from jouet.handoff.pickup import pick_up

    checkout = Checkout.of(visit.caller)
    try:
        report = pick_up(checkout, ask_entire=False)
    except NotFound:
        return None
    return Reply(context=briefing(report, checkout.now()))
