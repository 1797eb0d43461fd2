"""Serve code notes at a prompt and at an edit. Any other call imports nothing more."""

from __future__ import annotations

import os
from pathlib import Path
from zlib import crc32

from jouet import agents
from jouet.agents.events import Reply
from jouet.base.caller import Caller
from jouet.base.settings import NOTES, NOTES_ON_EDIT
from jouet.hook.invocation import Invocation
from jouet.notes import served_in_session


def at_prompt(invocation: Invocation) -> Reply | None:
    event = invocation.event
    if not (event.prompt and _may_have_notes(invocation.caller)):
        return None
    from jouet.notes import serving
    from jouet.notes.answer import render

    answer = serving.orient(invocation.caller, event.prompt, session=event.session, via="prompt")
    _finish_index(invocation.caller)
    return Reply(context=render(answer))


def before_edit(invocation: Invocation) -> Reply | None:
    """Judged now even if it must be said later, since the edit may make the rules stale."""
    caller, paths = _edited(invocation)
    if not paths:
        return None
    if not (caller.settings[NOTES_ON_EDIT] and _may_have_notes(caller)):
        return None
    from jouet.notes import answer, serving

    found = serving.rules_on(caller, paths)
    _finish_index(caller)
    if agents.get(invocation.agent).warns_before_a_call:
        return Reply(
            context=answer.render(serving.at_edit(caller, found, invocation.event.session))
        )
    serving.hold(found, _held(invocation))
    return None


def after_edit(invocation: Invocation) -> Reply | None:
    """Only now do held notes count as told, because a call that the user refuses never ends."""
    if agents.get(invocation.agent).warns_before_a_call:
        return None
    caller, paths = _edited(invocation)
    if not (paths and (held := _held(invocation)).exists()):
        return None
    from jouet.notes import serving
    from jouet.notes.answer import render

    invocation.removals.append(str(held))
    answer = serving.at_edit(caller, serving.held(held), invocation.event.session)
    return Reply(context=render(answer))


def forget(invocation: Invocation) -> None:
    """The model is about to lose, or has lost, what it was told."""
    if invocation.event.kind == "pre-compact" or invocation.event.source in ("compact", "clear"):
        served_in_session.forget(invocation.caller, invocation.event.session)


def drop_old(invocation: Invocation) -> None:
    served_in_session.drop_old(invocation.caller)


def _finish_index(caller: Caller) -> None:
    from jouet.notes import index_update

    if index_update.is_behind(caller):
        from jouet.background import runner

        runner.start(caller, "index")


def _may_have_notes(caller: Caller) -> bool:
    if not (caller.worktree and caller.settings[NOTES]):
        return False
    from jouet.notes import mark

    return bool(mark(caller.worktree))


def _edited(invocation: Invocation) -> tuple[Caller, list[str]]:
    """The caller in the worktree that is edited, which may not be its own, and the paths there."""
    caller, call = invocation.caller, invocation.event.call
    if not (call and call.tool == "edit"):
        return caller, []
    files = [Path(os.path.realpath(caller.cwd / path)) for path in call.paths if "\0" not in path]
    for file in files:
        there = caller.at(file.parent)
        if there.worktree:
            root = there.worktree.root
            inside = [str(path.relative_to(root)) for path in files if path.is_relative_to(root)]
            return caller if there.worktree == caller.worktree else there, inside
    return caller, []


def _held(invocation: Invocation) -> Path:
    call = crc32(ascii(invocation.call_key).encode())
    return served_in_session.file_of(invocation.caller, invocation.event.session, f".{call:08x}")
