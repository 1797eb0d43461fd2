"""Leave handoffs as a session ends or grows long, and tell the next session of them."""

from __future__ import annotations

import os
from pathlib import Path

from jouet import agents
from jouet.agents.events import Reply
from jouet.base.caller import Caller
from jouet.base.errors import NotFound
from jouet.base.places import LATEST_HANDOFF
from jouet.base.settings import HANDOFF_AUTO, HANDOFF_CONTEXT_TOKENS
from jouet.base.text import ago, code, some, unicode
from jouet.hook import live
from jouet.hook.invocation import Invocation
from jouet.sessions.live import Session
from jouet.store import refs

ALWAYS_MEASURED_BYTES = 256 << 10
LEAST_BYTES_PER_TOKEN = 2  # A transcript grows by at least this for each token of context.
LONG_CONTEXT_TOLD = "long context"


def leave(invocation: Invocation) -> None:
    _leave_everywhere(invocation)


def report(invocation: Invocation) -> Reply | None:
    worktree = invocation.caller.worktree
    if worktree is None:
        return _point_below(invocation.caller)
    # A handoff that came by sync, or from a worktree that is gone, is in the ref alone.
    if not ((worktree.git_dir / LATEST_HANDOFF).exists() or refs.mark(worktree, "handoffs")):
        return None
    from jouet.handoff.pickup import pick_up
    from jouet.handoff.session_start import briefing
    from jouet.store.checkout import Checkout

    checkout, event = Checkout.of(invocation.caller), invocation.event
    remembered = event.session if event.source == "resume" else None
    try:
        found = pick_up(checkout, ask_entire=False, unless_session=remembered)
    except NotFound:
        return None
    return Reply(context=briefing(found, checkout.now()))


def at_long_context(invocation: Invocation) -> Reply | None:
    """Tell the person, once in a context, what each further call costs."""
    caller, event = invocation.caller, invocation.event
    can_tell = event.kind in agents.get(invocation.agent).format.notice_kinds
    if event.subagent or not (can_tell and event.session and event.transcript):
        return None
    if not os.path.isfile(event.transcript):
        return None
    session, size = Session.of(caller, event.session), os.path.getsize(event.transcript)
    with invocation.told() as marks:
        if LONG_CONTEXT_TOLD in marks or size < session.next_measure:
            return None
    from jouet.context import next_call

    last = next_call.last_request(invocation.agent, Path(event.transcript))
    if last is None:
        return None
    room = caller.settings[HANDOFF_CONTEXT_TOKENS] - last.tokens.total
    if room > 0 and size > ALWAYS_MEASURED_BYTES:
        session.add("measure", size + room * LEAST_BYTES_PER_TOKEN)
    if room > 0 or not invocation.first_time(LONG_CONTEXT_TOLD):
        return None
    advice = "A new session would start smaller."
    if _leave_everywhere(invocation):
        advice = "A handoff is ready, so a new session can carry on from here."
    return Reply(notice=f"jouet: {next_call.describe(caller, last)} {advice}")


def _leave_everywhere(invocation: Invocation) -> bool:
    """Return whether any worktree now has a current handoff. A fault in one stops no other."""
    id, is_left = invocation.event.session, False
    for caller in (invocation.caller, *live.changed_elsewhere(invocation)):
        if not (caller.worktree and caller.settings[HANDOFF_AUTO]):
            continue
        from jouet.handoff.write import hand_off_unasked
        from jouet.store.checkout import Checkout

        try:
            # Each repository has its own rules for what is a secret.
            hand_off_unasked(Checkout.of(caller.serve()), id, invocation.agent)
            is_left = True
        except Exception as error:
            invocation.fault(error)
        finally:
            invocation.caller.serve()
    return is_left


def _point_below(caller: Caller) -> Reply | None:
    written = {
        one.cwd: file.stat().st_mtime
        for one in live.repositories_below(caller)
        if one.worktree and (file := one.worktree.git_dir / LATEST_HANDOFF).exists()
    }
    names = [
        f"{code(unicode(os.path.relpath(top, caller.cwd)))} ({ago(caller.clock() - written[top])})"
        for top in sorted(written, key=written.__getitem__, reverse=True)
    ]
    line = f"jouet: these repositories have a handoff: {some(names)}. Run `jouet pickup` in one."
    return Reply(context=line) if names else None
