"""Record each turn for `jouet undo`. Only its first writing call and its end run git."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from jouet.agents.events import Reply
from jouet.base.files import remove_older
from jouet.base.places import Worktree
from jouet.base.settings import SNAPSHOT_MAX_MB, UNDO, UNDO_TIMEOUT_MS
from jouet.base.text import shorten
from jouet.hook.invocation import Invocation
from jouet.shell import writes
from jouet.shell.paths import followed
from jouet.snapshots.turns import calls
from jouet.snapshots.turns.open_turns import Facts, OpenTurn, append_to, session_file

MAX_REQUEST = 2000
MAX_UNDOS_TOLD = 5
ABANDONED_SECONDS = 1800
KEPT_SECONDS = 30 * 86400
WRITING_TOOLS = ("shell", "edit", "mcp")


def at_prompt(invocation: Invocation) -> Reply | None:
    """End the turn that was interrupted, keep the new request, and tell what was undone."""
    caller, event = invocation.caller, invocation.event
    if not event.session or event.subagent:
        return None
    end(invocation)
    request = session_file(caller, event.session, "request")
    request.unlink(missing_ok=True)
    if caller.settings[UNDO] and event.prompt:
        from jouet.base.redact import redact_start

        text = shorten(redact_start(event.prompt, 4 * MAX_REQUEST), MAX_REQUEST)
        append_to(request, text.encode(errors="replace"))
    undone = session_file(caller, event.session, "undone")
    if not undone.exists():
        return None
    invocation.removals.append(str(undone))
    lines = undone.read_text("utf-8", "replace").splitlines()
    if len(lines) > MAX_UNDOS_TOLD:
        lines[:-MAX_UNDOS_TOLD] = ["jouet: `jouet undo --list` shows the user's earlier undos."]
    return Reply(context="\n".join(lines))


def before_call(invocation: Invocation) -> None:
    caller, session = invocation.caller, invocation.event.session
    if not (session and caller.worktree and caller.settings[UNDO]):
        return
    will = _writes(invocation)
    named = {form for path in will.named if "\0" not in path for form in _forms(path)}
    anywhere = _worktrees(caller.worktree, map(os.path.realpath, will.anywhere_in))
    worktrees = anywhere | _worktrees(caller.worktree, set(map(os.path.dirname, named)))
    if str(caller.worktree.root) in named:
        worktrees.add(caller.worktree)
    if not worktrees:
        return
    try:
        for worktree in worktrees:
            _prepare(invocation, session, worktree, named)
    finally:
        calls.began(
            *(caller, session, invocation.call_key, named, [each.root for each in anywhere]),
            runs_git=will.runs_git,
            outlives_call=will.outlives_call,
        )


def after_call(invocation: Invocation) -> None:
    caller, event = invocation.caller, invocation.event
    may_write = event.call and event.call.tool in WRITING_TOOLS
    if may_write and event.session and session_file(caller, event.session, "open").exists():
        calls.ended(caller, event.session, invocation.call_key)


def end(invocation: Invocation) -> None:
    """End the session's turn in each worktree that it wrote to, and any abandoned turn here."""
    caller, event = invocation.caller, invocation.event
    ours = []
    if event.session and not event.subagent:
        with suppress(FileNotFoundError):
            listed = session_file(caller, event.session, "open")
            ours = [OpenTurn(Path(p)) for p in os.fsdecode(listed.read_bytes()).split("\0")[:-1]]
            listed.unlink()
    abandoned = []
    for turn in OpenTurn.every(caller.worktree.common_dir) if caller.worktree else ():
        with suppress(FileNotFoundError):
            if turn.folder.stat().st_mtime < caller.clock() - ABANDONED_SECONDS:
                abandoned.append(turn)
    for turn in dict.fromkeys((*ours, *abandoned)):
        from jouet.snapshots.turns import recording

        try:
            with recording.in_time(caller):
                recording.end(caller, turn, reported=turn in ours and event.kind == "stop")
        except Exception as error:
            invocation.fault(error)


def drop_old(invocation: Invocation) -> None:
    caller = invocation.caller
    remove_older(session_file(caller, "", "").parent, caller.clock() - KEPT_SECONDS)


def _writes(invocation: Invocation) -> writes.Writes:
    call, cwd = invocation.event.call, str(invocation.caller.cwd)
    if invocation.line:
        return writes.of_line(invocation.line, invocation.caller)
    if call and call.tool == "edit" and call.paths:
        return writes.Writes(named=tuple(os.path.join(cwd, path) for path in call.paths))
    return writes.Writes(anywhere_in=(cwd,) if call and call.tool in WRITING_TOOLS else ())


def _forms(path: str) -> tuple[str, ...]:
    """A call may replace a symlink, or write through it."""
    direct = followed(path)
    return (direct, os.path.realpath(direct)) if os.path.islink(direct) else (direct,)


def _worktrees(here: Worktree, folders: Iterable[str]) -> set[Worktree]:
    """Find those of the folders that are this repository's, or inside this worktree."""
    found = set()
    for folder in map(Path, folders):
        other = Worktree.around(folder)
        is_inside = folder.is_relative_to(here.root)
        if other and other.root != here.root and other.root.is_relative_to(here.root):
            found |= {here, other}
        elif is_inside:
            found.add(here)
        elif other and other.common_dir == here.common_dir:
            found.add(other)
    return found


def _prepare(invocation: Invocation, session: str, worktree: Worktree, named: set[str]) -> None:
    """Open the turn if this is its first write here, and copy the files that the call names."""
    caller, turn = invocation.caller, OpenTurn.of(worktree, session)
    with turn.locked(caller.settings[UNDO_TIMEOUT_MS] / 1000, create=True) as is_there:
        if not is_there:
            return
        facts = turn.facts() or _begin(invocation, session, worktree, turn)
        inside = (Path(p) for p in sorted(named) if Path(p).is_relative_to(worktree.root))
        paths = [path.relative_to(worktree.root) for path in inside]
        if not facts.gap and (wanted := [str(p) for p in paths if ".git" not in p.parts]):
            turn.copy(facts, wanted, caller.settings[SNAPSHOT_MAX_MB] << 20)


def _begin(invocation: Invocation, session: str, worktree: Worktree, turn: OpenTurn) -> Facts:
    from jouet.snapshots.turns import recording

    caller, request = invocation.caller, ""
    with suppress(FileNotFoundError):
        request = session_file(caller, session, "request").read_text("utf-8", "replace")
    append_to(session_file(caller, session, "open"), os.fsencode(f"{turn.folder}\0"))
    facts = Facts(
        *(os.urandom(4).hex(), session, invocation.agent, request, str(worktree.root)),
        git_dir=os.path.relpath(worktree.git_dir, worktree.common_dir),
        started=caller.clock(),
        since=calls.file_time(caller),
    )
    there = caller if worktree == caller.worktree else caller.at(worktree.root)
    return recording.begin(there, turn, facts)
