"""List the user's background processes in a worktree.

The choice is a heuristic; the docs give it.
"""

from __future__ import annotations

import os
import shlex
from contextlib import suppress
from pathlib import Path

import psutil

from jouet import agents
from jouet.base.caller import Caller
from jouet.base.places import Worktree
from jouet.base.redact import redact_argv
from jouet.base.text import shorten, unicode
from jouet.handoff.record import Process

MAX_COMMAND = 300
SHELLS = {"sh", "bash", "dash", "zsh", "fish", "ksh", "csh", "tcsh", "nu", "elvish", "xonsh"}
GONE = (psutil.Error, OSError)  # Any process may end between two questions about it.


def in_background(root: Path, caller: Caller, listed_apart: set[int]) -> tuple[Process, ...]:
    """`listed_apart` are the processes of jobs and daemons, whose descendants are theirs too."""
    asker = psutil.Process(caller.pid)
    ancestors = {process.pid for process in asker.parents()}
    found: dict[int, tuple[int, Process]] = {}
    for pid in set(psutil.pids()) - ancestors - {caller.pid, os.getpid()}:
        with suppress(*GONE):
            if not f"{_folder(pid)}/".startswith(f"{root}/"):
                continue
            process = psutil.Process(pid)
            if (
                _works_in(process, root)
                and not _descends_from(process, listed_apart)
                and not _runs_with(process, asker, ancestors)
                and not _at_a_terminal(process)
                and not _serves_a_program(process, ancestors)
                and not _is_an_agent(process, caller)
            ):
                found[pid] = process.ppid(), _describe(process)
    return tuple(process for _, (parent, process) in sorted(found.items()) if parent not in found)


def still_runs(recorded: Process) -> bool | None:
    """None if it can't be seen from here."""
    if recorded.namespace not in (None, _namespace()):
        return None
    try:
        process = psutil.Process(recorded.pid)
        same = _started_after_boot(process) == recorded.started_after_boot
        return same and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def _folder(pid: int) -> str:
    """This is asked of every process, and psutil would take ten times as long."""
    return os.readlink(f"/proc/{pid}/cwd") if psutil.LINUX else psutil.Process(pid).cwd()


def _namespace() -> int | None:
    return os.stat("/proc/self/ns/pid").st_ino if psutil.LINUX else None


def _descends_from(process: psutil.Process, roots: set[int]) -> bool:
    family = {process.pid, os.getsid(process.pid), *(p.pid for p in process.parents())}
    return not roots.isdisjoint(family)


def _serves_a_program(process: psutil.Process, ancestors: set[int]) -> bool:
    """An MCP server, a language server or a hook talks to its parent on both standard streams."""
    if not psutil.LINUX:
        return process.ppid() in ancestors - {1}
    opened = _descriptors(process.pid)
    if all(opened.get(number, "").startswith(("pipe:", "socket:")) for number in (0, 1)):
        return True
    # The MCP SDK for Python talks on copies of the two, and diverts the originals like this.
    if opened.get(0) != os.devnull or opened.get(1) != opened.get(2):
        return False
    parents = set(_descriptors(process.ppid()).values())
    copies = set(opened.values()) - {opened.get(1, "")}
    return sum(not parents.isdisjoint(_far_ends(copy)) for copy in copies) > 1


def _descriptors(pid: int) -> dict[int, str]:
    opened = {}
    with suppress(OSError):
        for number in os.listdir(f"/proc/{pid}/fd"):
            with suppress(FileNotFoundError):
                opened[int(number)] = os.readlink(f"/proc/{pid}/fd/{number}")
    return opened


def _far_ends(channel: str) -> list[str]:
    """Both ends of a pipe have one number, and a pair of sockets has neighbouring ones."""
    kind, _, number = channel.removesuffix("]").partition(":[")
    if kind == "socket":
        return [f"socket:[{int(number) + step}]" for step in (-1, 1)]
    return [channel] if kind == "pipe" else []


def _is_an_agent(process: psutil.Process, caller: Caller) -> bool:
    words = [os.path.basename(word) for word in process.cmdline()]
    if words[:1] == ["node"]:
        words = [word for word in words[1:] if not word.startswith("-")]
    return any(word in agent.programs for word in words[:1] for agent in agents.every())


def _works_in(process: psutil.Process, root: Path) -> bool:
    if process.uids().real != os.getuid():
        return False
    # A submodule is part of this worktree, but another worktree that lies inside it is not.
    nearest = Worktree.around(Path(process.cwd()))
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
    return Process(process.pid, _started_after_boot(process), command, attach, _namespace())


def _started_after_boot(process: psutil.Process) -> float:
    return round(process.create_time() - psutil.boot_time(), 2)
