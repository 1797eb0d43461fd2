"""Record each turn for `jouet undo`. Only its first writing call and its end run git."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from jouet.agents.events import Reply
from jouet.base.caller import Caller
from jouet.base.files import remove_older
from jouet.base.places import Worktree
from jouet.base.settings import SNAPSHOT_MAX_MB, UNDO, UNDO_TIMEOUT_MS
from jouet.base.text import shorten
from jouet.hook.invocation import WRITING_TOOLS, Invocation
from jouet.recall import may_quote
from jouet.shell.paths import followed
from jouet.snapshots.turns import calls
from jouet.snapshots.turns.open_turns import Facts, OpenTurn, append_to, session_file

MAX_REQUEST = 2000
MAX_UNDOS_TOLD = 5
ABANDONED_SECONDS = 1800
LONGEST_WAIT_SECONDS = 4 * 86400  # For a call that waits for the person, over a long weekend.
KEPT_SECONDS = 30 * 86400


def at_prompt(invocation: Invocation) -> Reply | None:
    """End the turn that was interrupted, keep the new request, and tell what was undone."""
    caller, event = invocation.caller, invocation.event
    if not event.session or event.subagent:
        return None
    end(invocation)
    request = session_file(caller, event.session, "request")
    request.unlink(missing_ok=True)
    if caller.settings[UNDO] and event.prompt and may_quote(caller, event.session, str(caller.cwd)):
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
    if not (session and caller.settings[UNDO]):
        return
    will = invocation.writes
    named = {form for path in will.named if "\0" not in path for form in _forms(path)}
    here, folders = caller.worktree, map(os.path.realpath, will.anywhere_in)
    anywhere = {owner for folder in folders if (owner := _owner(caller, folder))}
    by_name: dict[Worktree, list[str]] = {worktree: [] for worktree in anywhere}
    owners = {folder: _owner(caller, folder) for folder in set(map(os.path.dirname, named))}
    for path in sorted(named):
        if owner := here if here and path == str(here.root) else owners[os.path.dirname(path)]:
            by_name.setdefault(owner, []).append(os.path.relpath(path, owner.root))
    if not by_name:
        return
    if here and any(here.root in worktree.root.parents for worktree in by_name):
        by_name.setdefault(here, [])  # So that an undo here can point to the submodule.
    try:
        for worktree, paths in by_name.items():
            _prepare(invocation, session, worktree, paths)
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
            if _is_abandoned(caller, turn):
                abandoned.append(turn)
    for turn in dict.fromkeys((*ours, *abandoned)):
        from jouet.snapshots.turns import recording

        try:
            with recording.in_time(caller):
                recording.end(caller, turn, reported=turn in ours and event.kind == "stop")
        except Exception as error:
            invocation.fault(error)


def drop_old(invocation: Invocation) -> None:
    """Forget the request of the session that ends, and all of those that never did."""
    caller = invocation.caller
    session_file(caller, invocation.event.session or "", "request").unlink(missing_ok=True)
    remove_older(session_file(caller, "", "").parent, caller.clock() - KEPT_SECONDS)


def _is_abandoned(caller: Caller, turn: OpenTurn) -> bool:
    idle = caller.clock() - turn.folder.stat().st_mtime
    if ABANDONED_SECONDS < idle < LONGEST_WAIT_SECONDS and (facts := turn.facts()):
        return not calls.is_waiting(caller, facts.session, facts.since)
    return idle > ABANDONED_SECONDS


def _forms(path: str) -> tuple[str, ...]:
    """A call may replace a symlink, or write through it."""
    direct = followed(path)
    return (direct, os.path.realpath(direct)) if os.path.islink(direct) else (direct,)


def _owner(caller: Caller, folder: str) -> Worktree | None:
    """Find a folder's worktree, if that is one of this repository's or lies below the session."""
    here, up = caller.worktree, folder
    while here and up.startswith(f"{here.root}/") and not os.path.lexists(f"{up}/.git"):
        up = os.path.dirname(up)
    if here and up == str(here.root):  # The usual case, which needs no git dir to be read.
        return here
    other = Worktree.around(Path(folder))
    if other and (here.root if here else caller.cwd) in other.root.parents:
        return other
    if here is None:
        return None
    if Path(folder).is_relative_to(here.root):
        return here
    return other if other and other.common_dir == here.common_dir else None


def _prepare(invocation: Invocation, session: str, worktree: Worktree, paths: list[str]) -> None:
    """Open the turn if this is its first write here, and copy the files that the call names."""
    caller, turn = invocation.caller, OpenTurn.of(worktree, session)
    with turn.locked(caller.settings[UNDO_TIMEOUT_MS] / 1000, create=True) as is_there:
        if not is_there:
            return
        facts = turn.facts() or _begin(invocation, session, worktree, turn)
        if not facts.gap and (wanted := [p for p in paths if ".git" not in p.split("/")]):
            turn.copy(facts, wanted, caller.settings[SNAPSHOT_MAX_MB] << 20)


def _begin(invocation: Invocation, session: str, worktree: Worktree, turn: OpenTurn) -> Facts:
    from jouet.snapshots.turns import recording

    caller, request = invocation.caller, ""
    with suppress(FileNotFoundError):
        request = session_file(caller, session, "request").read_text("utf-8", "replace")
    if worktree != caller.worktree:  # That repository has its own idea of what is secret.
        from jouet.base.redact import for_folder, redact

        with for_folder(str(worktree.root)):
            request = redact(request) if may_quote(caller, session, str(worktree.root)) else ""
    append_to(session_file(caller, session, "open"), os.fsencode(f"{turn.folder}\0"))
    facts = Facts(
        *(os.urandom(4).hex(), session, invocation.agent, request, str(worktree.root)),
        git_dir=os.path.relpath(worktree.git_dir, worktree.common_dir),
        started=caller.clock(),
        since=calls.file_time(caller),
    )
    there = caller if worktree == caller.worktree else caller.at(worktree.root)
    return recording.begin(there, turn, facts)
