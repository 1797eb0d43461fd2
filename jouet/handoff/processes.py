"""The user's background processes in a worktree. The choice is a heuristic; the docs give it."""

from __future__ import annotations

import os
import shlex
from contextlib import suppress
from pathlib import Path

import psutil

from jouet.handoff.record import Process
from jouet.places import Worktree
from jouet.redact import redact_argv
from jouet.text import shorten, unicode

MAX_COMMAND = 300
SHELLS = {"sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu", "elvish", "xonsh"}
GONE = (psutil.Error, OSError)  # Any process may end between two questions about it.


def in_background(root: Path, caller_pid: int) -> tuple[Process, ...]:
    caller = psutil.Process(caller_pid)
    ancestors = {process.pid for process in caller.parents()}
    found: dict[int, tuple[int, Process]] = {}
    for pid in set(psutil.pids()) - ancestors - {caller_pid}:
        with suppress(*GONE):
            process = psutil.Process(pid)
            if (
                _works_in(process, root)
                and not _runs_with(process, caller, ancestors)
                and not _at_a_terminal(process)
            ):
                found[pid] = process.ppid(), _describe(process)
    return tuple(process for _, (parent, process) in sorted(found.items()) if parent not in found)


def still_runs(recorded: Process) -> bool:
    try:
        process = psutil.Process(recorded.pid)
        same = _started_after_boot(process) == recorded.started_after_boot
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _works_in(process: psutil.Process, root: Path) -> bool:
    folder = process.cwd()
    if not f"{folder}/".startswith(f"{root}/") or process.uids().real != os.getuid():
        return False
    # A submodule is part of this worktree, but another worktree that lies inside it is not.
    nearest = Worktree.around(Path(folder))
    return nearest is None or nearest.root == root or nearest.git_dir == nearest.common_dir


def _runs_with(process: psutil.Process, caller: psutil.Process, ancestors: set[int]) -> bool:
    """Whether it is part of the command that runs jouet: its pipeline, or a git of our own."""
    group = os.getpgid(caller.pid)
    if os.getpgid(process.pid) != group:
        return False
    # A process that was left behind shares our group, but init has adopted it.
    shared = next((p.pid for p in process.parents() if p.pid in ancestors | {caller.pid}), 1)
    return shared != 1 and (shared == caller.ppid() or os.getpgid(shared) == group)


def _at_a_terminal(process: psutil.Process) -> bool:
    if process.terminal() is None:
        return False
    if not psutil.LINUX:
        return True
    arguments = process.cmdline()[1:]
    if process.name() in SHELLS and all(word.startswith("-") for word in arguments):
        return True
    # psutil doesn't offer the terminal's foreground group.
    fields = Path(f"/proc/{process.pid}/stat").read_bytes().rpartition(b")")[2].split()
    group, foreground_group = fields[2], fields[5]
    return group == foreground_group


def _describe(process: psutil.Process) -> Process:
    words = redact_argv([unicode(word) for word in process.cmdline() if word])
    command = shorten(" ".join(words) or process.name(), MAX_COMMAND)
    log = next((file.path for file in process.open_files() if file.fd == 1), None)
    attach = f"tail -f {shlex.quote(unicode(log))}" if log else f"jouet wait pid {process.pid}"
    return Process(process.pid, _started_after_boot(process), command, attach)


def _started_after_boot(process: psutil.Process) -> float:
    return round(process.create_time() - psutil.boot_time(), 2)
