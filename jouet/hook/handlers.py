"""List what each kind of event sets off. A denial stops the later handlers, and a fault doesn't."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from jouet import ledger
from jouet.agents.events import Kind, Outcome, Reply
from jouet.base import hook_log
from jouet.base.errors import NotFound
from jouet.base.places import LATEST_HANDOFF
from jouet.base.settings import HANDOFF_AUTO
from jouet.hook import (
    checks,
    guard,
    learning,
    memories,
    notes,
    reviewing,
    suggesting,
    syncing,
    winding,
)
from jouet.hook.invocation import Visit
from jouet.store import refs


def primer(visit: Visit) -> Reply | None:
    if visit.event.source in ("resume", "fork"):  # The model still has it.
        return None
    return Reply(context=Path(__file__).with_name("primer.md").read_text("utf-8").strip())


def record_hand_edits(visit: Visit) -> None:
    from jouet.store.config_repo import ConfigRepo

    ConfigRepo(visit.caller).record_hand_edits()


def tell_the_user(visit: Visit) -> Reply | None:
    from jouet.hook import notices

    return notices.tell(visit)


def refresh_setup(visit: Visit) -> None:
    from jouet.setup import refresh

    refresh.if_due(visit.caller, visit.agent)


def check_private_store(visit: Visit) -> None:
    from jouet.setup import store_check

    store_check.start(visit.caller)


def forget_old_sessions(visit: Visit) -> None:
    from jouet.hook import notices

    hook_log.forget_old_sessions(visit.caller)
    notices.drop_old(visit.caller)


def outcomes(visit: Visit) -> None:
    call, ended = visit.event.call, visit.event.outcomes
    if call and call.tool == "shell" and not any(o.call_id == call.id for o in ended):
        ended += (Outcome(call.id),)
    for outcome in ended:
        visit.record(ledger.result(outcome.call_id or visit.call_key, outcome))


def leave_handoff(visit: Visit) -> None:
    caller = visit.caller
    if caller.worktree and caller.settings[HANDOFF_AUTO]:
        from jouet.handoff.write import hand_off_unasked
        from jouet.store.checkout import Checkout

        hand_off_unasked(Checkout.of(caller), visit.event.session)


def report_handoff(visit: Visit) -> Reply | None:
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


HANDLERS: dict[Kind, tuple[Callable[[Visit], Reply | None], ...]] = {
    "session-start": (
        primer,
        notes.forget,
        report_handoff,
        record_hand_edits,
        winding.notice,
        winding.suggest,
        learning.remind,
        suggesting.offer,
        syncing.start,
        refresh_setup,
        check_private_store,
        tell_the_user,
    ),
    "prompt": (outcomes, notes.at_prompt, learning.at_prompt, tell_the_user),
    "pre-tool": (guard.before, checks.begin, notes.before_edit),
    "post-tool": (guard.after, outcomes, checks.end, notes.after_edit),
    "tool-failure": (guard.after, outcomes, checks.end, notes.after_edit),
    "pre-compact": (notes.forget, leave_handoff),
    "stop": (
        outcomes,
        checks.end,
        checks.flush,
        winding.notice,
        reviewing.consider,
        memories.check_daily,
        learning.report,
        tell_the_user,
    ),
    "session-end": (
        outcomes,
        checks.end,
        leave_handoff,
        checks.flush,
        checks.drop_unfinished,
        guard.drop_old_warnings,
        notes.drop_old,
        forget_old_sessions,
        syncing.start,
        learning.at_end,
    ),
}
