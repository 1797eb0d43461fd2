"""Start and stop jobs, and forget old ones."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

import msgspec

from jouet.base import locks
from jouet.base.caller import Caller
from jouet.base.errors import SANDBOX_HINT, Failed, Precondition, Usage
from jouet.base.redact import holds_secret, redact, redact_argv
from jouet.base.text import unicode
from jouet.jobs import process_group, store, waits
from jouet.jobs.store import Job
from jouet.jobs.supervisor import Order
from jouet.jobs.waits import Patience
from jouet.store.checkout import Checkout

NAME = re.compile(r"\w[\w.:-]{0,63}")
ID_BYTES = 4
KEPT_JOBS = 50
KEPT_FOR = timedelta(days=14)
LOCK_SECONDS = 30
STOP_SECONDS = 3 * process_group.GRACE_SECONDS
# -P keeps the project's own modules from shadowing ours.
SUPERVISOR = (sys.executable, "-P", "-m", "jouet.jobs.supervisor")


def start(checkout: Checkout, argv: Sequence[str], name: str | None = None) -> Job:
    if name is not None and (not NAME.fullmatch(name) or holds_secret(name)):
        raise Usage("a job's name is up to 64 letters, digits and `_.:-`, and holds no secret")
    job = Job(
        id=os.urandom(ID_BYTES).hex(),
        name=name,
        command=shlex.join(redact_argv([unicode(word) for word in argv])),
        worktree=unicode(checkout.root),
        state="running",
        started_at=checkout.now(),
    )
    home = store.home(checkout)
    _need_to_write(home if home.exists() else checkout.repository.common_dir, "start")
    with locks.locked(home / "lock", LOCK_SECONDS):
        for other in store.of_worktree(checkout):
            if name and other.name == name and other.state == "running":
                way_out = f"`jouet job stop {name}` stops it"
                raise Precondition(f"job {other.label} is already running", hint=way_out)
        _forget_old(checkout)
        folder = home / job.id
        folder.mkdir(mode=0o700)
        _begin_checks(checkout.caller, argv, folder)
        complaint = _launch(checkout, job, argv, folder)
        if started := store.read(folder):
            return started
        shutil.rmtree(folder)
    needs_shell = len(argv) == 1 and " " in argv[0]
    hint = "no shell reads the command; use `-- sh -c '…'` for one" if needs_shell else None
    raise Precondition(f"can't start the job: {complaint}", hint=hint)


def stop(checkout: Checkout, which: str) -> Job:
    """End the job's process group. A job that has ended stays as it is."""
    job = store.find(checkout, which)
    folder = store.home(checkout) / job.id
    if job.state == "running":
        # The supervisor does the signalling: as the command's parent, it can't mistake its PID.
        _need_to_write(folder, "stop")
        (folder / store.STOP).touch()
        job = waits.ended(checkout, job, Patience(STOP_SECONDS))
    if (
        job.state == "lost"
        and job.pid
        and process_group.still_led_by(job.pid, job.started_at.timestamp())
    ):
        _need_to_write(folder, "stop")
        process_group.end(job.pid)
        if process_group.still_led_by(job.pid, job.started_at.timestamp()):
            raise Failed(f"process {job.pid} of job {job.label} would not stop")
        store.record_end(folder, "stopped", None, checkout.caller.clock(), 0)
    return store.find(checkout, job.id)


def _need_to_write(folder: Path, verb: str) -> None:
    if not os.access(folder, os.W_OK):
        reason = f"jobs are recorded in the git dir, and {folder} is read-only here"
        raise Precondition(f"can't {verb} a job: {reason}", hint=SANDBOX_HINT)


def _begin_checks(caller: Caller, argv: Sequence[str], folder: Path) -> None:
    """Note the tree that a test, lint or build starts on. The supervisor adds the result."""
    from jouet import agents, shell
    from jouet.checks import runs

    line, session = shell.parse(shlex.join(argv)), agents.session_id(caller.env)
    runs.begin(caller, line, session, folder / store.CHECKS, lambda _: None)


def _launch(checkout: Checkout, job: Job, argv: Sequence[str], folder: Path) -> str:
    """Hand the job to a new supervisor, and return the last thing that it said."""
    caller = checkout.caller
    env = {os.fsencode(name): os.fsencode(value) for name, value in caller.env.items()}
    order = Order(job, bytes(folder), bytes(caller.cwd), list(map(os.fsencode, argv)), env)
    with (folder / store.RUNNING).open("x") as lock:
        locks.take(lock.fileno(), LOCK_SECONDS)
        said = subprocess.run(
            SUPERVISOR,
            input=msgspec.msgpack.encode(order),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[lock.fileno()],
            cwd="/",
            env=caller.env,
        ).stdout
    last = said.decode(errors="replace").strip().rpartition("\n")[-1]
    return redact(last) or "its supervisor died"


def _forget_old(checkout: Checkout) -> None:
    idle = [folder for folder in store.folders(checkout) if not store.supervised(folder)]
    ends = {job.id: job.ended_at or job.started_at for job in map(store.read, idle) if job}
    newest = sorted(ends, key=ends.__getitem__)[-KEPT_JOBS:]
    kept = {id for id in newest if checkout.now() - ends[id] < KEPT_FOR}
    for folder in idle:
        if folder.name not in kept:
            shutil.rmtree(folder, ignore_errors=True)
