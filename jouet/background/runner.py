"""Start the background tasks that are due, and run each in a process of its own."""

from __future__ import annotations

import os
import sys
from contextlib import ExitStack, suppress
from importlib import import_module
from pathlib import Path

from jouet.background.tasks import TASKS
from jouet.base import hook_log, locks
from jouet.base.caller import Caller

MODULE = "jouet.background.runner"


def start_due(caller: Caller, event: str, transcript: str | None = None) -> None:
    """Start each task that `event` makes due, and return at once. A fault is only logged."""
    for name, task in TASKS.items():
        if event in task.on and (transcript or not task.of_transcript):
            about = [caller.cwd / transcript] if transcript and task.of_transcript else []
            with hook_log.logging_faults(caller, "jouet", f"background-{name}"):
                start_if_due(caller, name, *about)


def start_if_due(caller: Caller, name: str, *about: Path) -> bool:
    task = TASKS[name]
    if task.switches and not caller.settings.all_on(*task.switches):
        return False
    if task.wanted and not task.wanted(caller, *about):
        return False
    every = task.every(caller) if callable(task.every) else task.every
    if every and not locks.take_turn(caller, _stamp(caller, name, *about), every):
        return False
    if task.has_work and not task.has_work(caller, *about):
        return False
    start(caller, name, *about)
    return True


def start(caller: Caller, name: str, *about: Path) -> None:
    from jouet.base.own_processes import spawn

    spawn(caller.env, MODULE, name, *map(str, (caller.cwd, *about)))


def run(caller: Caller, name: str, *about: Path) -> None:
    """Do a task in this process, under its lock. If that stays busy, a later start will do."""
    task = TASKS[name]
    module, _, function = task.work.partition(":")
    logged = hook_log.logging_faults(caller, "jouet", f"background-{name}")
    with logged, suppress(locks.Busy), ExitStack() as held:
        if task.lock:
            waiting = _stamp(caller, name, *about).with_suffix(".waiting")
            held.enter_context(locks.next_in_line(task.lock(caller), waiting, task.patience))
        getattr(import_module(module), function)(caller, *about)


def _stamp(caller: Caller, name: str, *about: Path) -> Path:
    stamp = TASKS[name].stamp
    return stamp(caller, *about) if stamp else caller.places.state / f"{name}.turn"


def main(name: str, cwd: str, *about: str) -> None:
    from jouet.base.own_processes import stop_as_if_interrupted

    os.chdir("/")  # Or a handoff would list this among the worktree's background processes.
    os.nice(10)
    stop_as_if_interrupted()
    run(Caller(Path(cwd), dict(os.environ), os.getpid()).serve(), name, *map(Path, about))


if __name__ == "__main__":
    main(*sys.argv[1:])
