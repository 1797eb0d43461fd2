"""Note where each session works, and tell it of files that another live session has changed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from jouet import agents
from jouet.agents.events import Reply
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.settings import HANDOFF_OVERLAP
from jouet.base.text import checksum, code, some, unicode
from jouet.hook.invocation import Invocation
from jouet.sessions.live import Session, live_sessions

MOST_ENTRIES = 200  # Of a folder that is searched for repositories.

File = tuple[str, str]
"""The top of a worktree, and a path from there."""


def note(invocation: Invocation) -> None:
    session, worktree = _running(invocation), invocation.caller.worktree
    if session and worktree:
        session.enter(worktree)


def before_call(invocation: Invocation) -> Reply | None:
    will, caller = invocation.writes, invocation.caller
    if not ((will.named or will.anywhere_in) and (session := _running(invocation))):
        return None
    for folder in will.anywhere_in:
        if worktree := _around(caller, os.path.realpath(folder)):
            session.will_write(worktree, None)
    files = []
    for named in (os.path.realpath(path) for path in will.named if "\0" not in path):
        is_folder = os.path.isdir(named)
        if worktree := _around(caller, named if is_folder else os.path.dirname(named)):
            path = os.path.relpath(named, worktree.root)
            session.will_write(worktree, None if is_folder else path)
            files.append((str(worktree.root), path))
    can_warn = agents.get(invocation.agent).warns_before_a_call
    return _overlaps(invocation, session, files) if can_warn else None


def after_call(invocation: Invocation) -> Reply | None:
    """Tell an agent that can't be told before its call."""
    call, can_warn = invocation.event.call, agents.get(invocation.agent).warns_before_a_call
    return catch_up(invocation) if call and call.tool != "read" and not can_warn else None


def catch_up(invocation: Invocation) -> Reply | None:
    """Tell the session that changed a file first, which may never edit it again."""
    if not invocation.event.session:
        return None
    session = Session.of(invocation.caller, invocation.event.session)
    named = ((root, path) for root, paths in session.named.items() for path in paths)
    return _overlaps(invocation, session, [file for file in named if session.has_changed(*file)])


def end(invocation: Invocation) -> None:
    if session := _running(invocation):
        session.end(invocation.caller)


def changed_elsewhere(invocation: Invocation) -> list[Caller]:
    """Return a caller in each worktree that the session has changed, other than its own."""
    caller, id = invocation.caller, invocation.event.session
    if not id:
        return []
    session, own = Session.of(caller, id), caller.worktree and str(caller.worktree.root)
    roots = [Path(root) for root in session.worktrees if root != own and session.worked_in(root)]
    callers = map(caller.at, roots)
    return [one for one in callers if one.worktree and one.worktree.root == one.cwd]


def repositories_below(caller: Caller) -> list[Caller]:
    """Return a caller in each repository right below a folder that is itself in none."""
    if caller.worktree or not os.access(caller.cwd, os.R_OK):
        return []
    with os.scandir(caller.cwd) as entries:
        folders = sorted(entry.path for entry in islice(entries, MOST_ENTRIES))
    tops = (folder for folder in folders if os.path.exists(f"{folder}/.git"))
    return [caller.at(Path(os.path.realpath(top))) for top in tops]


def _running(invocation: Invocation) -> Session | None:
    event = invocation.event
    transcript = None if event.subagent else event.transcript
    if not event.session:
        return None
    return Session.running(invocation.caller, event.session, invocation.agent, transcript)


def _around(caller: Caller, folder: str) -> Worktree | None:
    here = caller.worktree
    if here and folder == str(here.root):
        return here
    found = Worktree.around(Path(folder))
    return found or (here if here and Path(folder).is_relative_to(here.root) else None)


def _overlaps(invocation: Invocation, ours: Session, files: list[File]) -> Reply | None:
    if not (files and invocation.caller.settings[HANDOFF_OVERLAP]):
        return None
    lines = []
    for theirs in live_sessions(invocation.caller, apart_from=ours):
        for root, common_dir in theirs.worktrees.items():
            shared = {
                path
                for own_root, path in files
                if ours.worktrees.get(own_root) == common_dir and theirs.has_changed(root, path)
            }
            if shared and (new := _news(invocation, theirs, root, sorted(shared))):
                lines.append(_overlap(invocation.caller, theirs, root, new))
    return Reply(context="\n".join(lines)) if lines else None


def _news(invocation: Invocation, theirs: Session, root: str, paths: Iterable[str]) -> list[str]:
    """Keep the paths that are still untold. An ignored file, such as a log, is never merged."""
    new = [p for p in paths if invocation.first_time(f"overlap {checksum((theirs.id, p))}")]
    there = invocation.caller.at(Path(root))
    if not (new and there.worktree):
        return []
    from jouet.store.checkout import Checkout

    ignored = Checkout.of(there).ignored(new)
    return [path for path in new if path not in ignored]


def _overlap(caller: Caller, theirs: Session, root: str, paths: list[str]) -> str:
    is_here = caller.worktree and str(caller.worktree.root) == root
    where = "this worktree" if is_here else f"the worktree {code(unicode(root))}"
    names = some([code(unicode(path)) for path in paths])
    return (
        f"jouet: another live session ({theirs.agent}) has changed {names} in {where}. "
        "Your edits may conflict with that work, so tell the user."
    )
