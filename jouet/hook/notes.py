"""Serve code notes at a prompt and at an edit. Any other call imports nothing more."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING
from zlib import crc32

from jouet import agents
from jouet.agents.events import Reply
from jouet.base import already_told
from jouet.base.caller import Caller
from jouet.base.settings import NOTES, NOTES_BUDGET_TOKENS, NOTES_ON_EDIT, NOTES_SUGGEST_SKILLS
from jouet.base.text import BYTES_PER_TOKEN, code, tokens_in, unicode
from jouet.hook import live
from jouet.hook.invocation import Invocation

if TYPE_CHECKING:
    from jouet.notes.answer import Served

PROMPT_SEEN = "prompt seen"
MOST_REPOSITORIES = 4  # Whose notes are searched for one prompt.


def at_prompt(invocation: Invocation) -> Reply | None:
    if agents.get(invocation.agent).may_skip_prompt_hook:
        invocation.first_time(PROMPT_SEEN)
    prompt = invocation.event.prompt if invocation.can_tell("prompt") else None
    return _orient(invocation, prompt) if prompt else None


def at_first_call(invocation: Invocation) -> Reply | None:
    """Serve the notes for a prompt that fired no hook, with the result of its first call."""
    agent, transcript = agents.get(invocation.agent), invocation.event.transcript
    if not (agent.may_skip_prompt_hook and transcript and os.path.exists(transcript)):
        return None
    if not (invocation.first_time(PROMPT_SEEN) and _with_notes(invocation)):
        return None
    prompt = agent.last_prompt(Path(transcript))
    return _orient(invocation, prompt) if prompt else None


def expect_new_prompt(invocation: Invocation) -> None:
    """A session that is resumed has another prompt, which may again fire no hook."""
    if agents.get(invocation.agent).may_skip_prompt_hook:
        with invocation.told() as marks:
            marks.discard(PROMPT_SEEN)


def before_edit(invocation: Invocation) -> Reply | None:
    """Judged now even if it must be said later, since the edit may make the rules stale."""
    caller, paths = _files_of(invocation)
    if not (paths and invocation.can_tell("post-tool")):
        return None
    if not (caller.settings[NOTES_ON_EDIT] and _may_have_notes(caller)):
        return None
    from jouet.notes import serving

    found = serving.rules_on(caller, paths, invocation.agent)
    _finish_index(caller)
    if agents.get(invocation.agent).warns_before_a_call:
        return _at_edit(invocation, caller, found)
    serving.hold(found, _held(invocation))
    return None


def after_edit(invocation: Invocation) -> Reply | None:
    """Only now do held notes count as told, because a call that the user refuses never ends."""
    if agents.get(invocation.agent).warns_before_a_call:
        return None
    caller, paths = _files_of(invocation)
    if not (paths and (held := _held(invocation)).exists()):
        return None
    from jouet.notes import serving

    invocation.removals.append(str(held))
    return _at_edit(invocation, caller, serving.held(held))


def suggest_skills(invocation: Invocation) -> Reply | None:
    """This runs after a call, when every agent can be told something."""
    if not invocation.caller.settings.all_on(NOTES, NOTES_SUGGEST_SKILLS):
        return None
    caller, paths = _files_of(invocation, ("read", "edit"))
    if not paths:
        return None
    from jouet.notes import holdout, skills_by_file

    if holdout.group_of(caller, invocation.event.session) == "withheld":
        return None
    found = skills_by_file.suggest(caller, paths)
    new = [each for each in found if invocation.first_time(f"skill {each.path}")]
    return Reply(context="\n".join(map(str, new)) or None)


def forget(invocation: Invocation) -> None:
    """The model is about to lose, or has lost, what it was told."""
    event = invocation.event
    if event.kind == "pre-compact" or event.source in ("compact", "clear"):
        already_told.forget(invocation.caller, event.session, event.subagent)


def drop_old(invocation: Invocation) -> None:
    already_told.drop_old(invocation.caller)


def _with_notes(invocation: Invocation) -> list[Caller]:
    """List the session's repository, those that it has changed, and those right below it."""
    caller = invocation.caller
    found: dict[Path, Caller] = {}
    for one in (caller, *live.changed_elsewhere(invocation), *live.repositories_below(caller)):
        if one.worktree and len(found) < MOST_REPOSITORIES and _may_have_notes(one):
            found.setdefault(one.worktree.common_dir, one)
    return list(found.values())


def _orient(invocation: Invocation, prompt: str) -> Reply | None:
    callers = _with_notes(invocation)
    if not callers:
        return None
    from jouet.notes import serving
    from jouet.notes.answer import render

    event, texts = invocation.event, []
    budget = _budget(invocation, callers[0])
    for caller in callers:
        heading = ""
        if caller is not invocation.caller:
            heading = f"In {code(unicode(os.path.relpath(caller.cwd, invocation.caller.cwd)))}:\n"
        if (room := budget - tokens_in(heading)) <= 0:
            break
        answer = serving.orient(
            caller,
            prompt,
            budget=room,
            session=event.session,
            subagent=event.subagent,
            via="prompt",
            agent=invocation.agent,
        )
        _finish_index(caller)
        if text := render(answer):
            texts.append(heading + text)
            budget -= tokens_in(texts[-1]) + 1
    return Reply(context="\n\n".join(texts))


def _at_edit(invocation: Invocation, caller: Caller, found: list[Served]) -> Reply:
    from jouet.notes import serving
    from jouet.notes.answer import render

    event, budget = invocation.event, _budget(invocation, caller)
    answer = serving.at_edit(caller, found, event.session, subagent=event.subagent, budget=budget)
    return Reply(context=render(answer))


def _budget(invocation: Invocation, caller: Caller) -> int:
    """Notes are chosen to fit the room that is left, so that none is cut or counted as told."""
    return min(caller.settings[NOTES_BUDGET_TOKENS], invocation.room // BYTES_PER_TOKEN - 1)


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


def _files_of(
    invocation: Invocation, tools: tuple[str, ...] = ("edit",)
) -> tuple[Caller, list[str]]:
    """The caller in the worktree of the call's files, which may not be its own, and the paths."""
    caller, call = invocation.caller, invocation.event.call
    if not (call and call.tool in tools):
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
    told = already_told.file_of(
        invocation.caller, invocation.event.session, invocation.event.subagent
    )
    return told.with_suffix(f".{call:08x}")
