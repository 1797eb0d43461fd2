"""List what each kind of event sets off. A denial stops the later handlers, and a fault doesn't."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from jouet import agents, ledger
from jouet.agents.events import Kind, Outcome, Reply
from jouet.base import hook_log
from jouet.base.settings import LEARN, NOTES
from jouet.hook import checks, guard, handoffs, live, notes, spending, turns
from jouet.hook.invocation import Invocation


def primer(invocation: Invocation) -> Reply | None:
    if invocation.event.source in ("resume", "fork"):  # The model still has it.
        return None
    if invocation.event.kind == "subagent-start":
        name = "primer_for_subagent.md"
    elif agents.get(invocation.agent).sandboxes_commands:
        name = "primer_in_sandbox.md"
    else:
        name = "primer.md"
    if invocation.event.subagent and not invocation.first_time("primer"):  # It was resumed.
        return None
    return Reply(context=Path(__file__).with_name(name).read_text("utf-8").strip())


def record_hand_edits(invocation: Invocation) -> None:
    from jouet.store.config_repo import ConfigRepo

    ConfigRepo(invocation.caller).record_hand_edits()


def tell_the_user(invocation: Invocation) -> Reply | None:
    from jouet.hook import notices

    return notices.tell(invocation)


def refresh_setup(invocation: Invocation) -> None:
    from jouet.setup import refresh

    refresh.if_due(invocation.caller, invocation.agent)


def take_in_snapshots(invocation: Invocation) -> None:
    from jouet.store import private_store

    private_store.take_in_snapshots(invocation.caller)


def remember_worktree(invocation: Invocation) -> None:
    from jouet.sessions import project_folders

    if worktree := invocation.caller.worktree:
        project_folders.remember(worktree)


def note_for_recall(invocation: Invocation) -> None:
    from jouet import recall
    from jouet.recall import seen

    if invocation.event.session and recall.is_on(invocation.caller):
        seen.note(invocation.caller, invocation.event.session)


def start_background_tasks(invocation: Invocation) -> None:
    from jouet.background import runner

    runner.start_due(invocation.caller, invocation.event.kind, invocation.event.transcript)


def suggest(invocation: Invocation) -> Reply | None:
    from jouet.hook import suggestions

    return suggestions.offer(invocation) if invocation.can_tell("session-start") else None


def report_learning(invocation: Invocation) -> Reply | None:
    from jouet.notes.learning import background

    if background.is_on(invocation.caller) and agents.get(invocation.agent).shows_notices:
        return Reply(notice=background.report(invocation.caller))
    return None


def forget_old_sessions(invocation: Invocation) -> None:
    from jouet.hook import notices
    from jouet.sessions import hook_results

    hook_log.forget_old_sessions(invocation.caller)
    hook_results.drop_old(invocation.caller)
    notices.drop_old(invocation.caller)


def outcomes(invocation: Invocation) -> None:
    call, ended = invocation.event.call, invocation.event.outcomes
    if call and call.tool == "shell" and not any(o.call_id == call.id for o in ended):
        ended += (Outcome(call.id),)
    for outcome in ended:
        invocation.record(ledger.result(outcome.call_id or invocation.call_key, outcome))


def keep_result(invocation: Invocation) -> None:
    caller, event = invocation.caller, invocation.event
    command = event.call and event.call.command
    is_needed = agents.get(invocation.agent).transcripts_lack_results
    if not (is_needed and command and event.session and caller.settings.all_on(LEARN, NOTES)):
        return
    from jouet.sessions import hook_results

    if event.kind == "shell-output":
        hook_results.keep_output(caller, event.session, command, event.output or "")
    else:
        hook_results.keep_exit_code(caller, event.session, command, event.outcomes[0].exit_code)


AFTER_A_CALL = (
    turns.after_call,
    guard.after,
    outcomes,
    keep_result,
    checks.end,
    notes.after_edit,
    notes.suggest_skills,
    live.after_call,
    notes.at_first_call,
    spending.restart_dead_proxy,
)

HANDLERS: dict[Kind, tuple[Callable[[Invocation], Reply | None], ...]] = {
    "session-start": (
        spending.keep_proxy_running,
        notes.forget,
        primer,
        live.note,
        handoffs.report,
        record_hand_edits,
        take_in_snapshots,
        remember_worktree,
        start_background_tasks,
        suggest,
        refresh_setup,
        tell_the_user,
    ),
    "subagent-start": (primer,),
    "prompt": (
        spending.keep_proxy_running,
        outcomes,
        guard.take_answers,
        turns.at_prompt,
        live.note,
        live.catch_up,
        notes.at_prompt,
        note_for_recall,
        start_background_tasks,
        tell_the_user,
    ),
    "pre-tool": (
        guard.before,
        checks.begin,
        live.before_call,
        notes.before_edit,
        turns.before_call,
    ),
    "post-tool": (*AFTER_A_CALL, spending.compress_output),
    "tool-failure": AFTER_A_CALL,
    "shell-output": (keep_result,),
    "pre-compact": (notes.forget, handoffs.leave),
    "stop": (
        turns.end,
        outcomes,
        checks.end,
        checks.flush,
        note_for_recall,
        start_background_tasks,
        report_learning,
        live.note,
        handoffs.at_long_context,
        tell_the_user,
    ),
    "session-end": (
        spending.leave_proxy,
        outcomes,
        checks.end,
        live.end,
        handoffs.leave,
        checks.flush,
        checks.drop_unfinished,
        guard.drop_old_warnings,
        notes.drop_old,
        notes.expect_new_prompt,
        forget_old_sessions,
        note_for_recall,
        start_background_tasks,
        turns.drop_old,
        turns.end,
    ),
}
