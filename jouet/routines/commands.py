"""Check a routine's command against the rules, and run it within limits of time and output."""

from __future__ import annotations

import os
import selectors
import shlex
import subprocess
import time
from collections.abc import Sequence

from jouet import shell
from jouet.agents.events import Call
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, TimedOut
from jouet.jobs import process_group
from jouet.rules.in_force import judge_call
from jouet.rules.judge import OVERRIDE
from jouet.rules.verdict import Case

MAX_OUTPUT = 1 << 20
POLL_SECONDS = 0.05


def vet(caller: Caller, argv: Sequence[str]) -> list[str]:
    """Return the rules' warnings about a command. A routine can ask nobody, so ask denies too."""
    text = shlex.join(argv)
    verdict = judge_call(Case(caller, Call("shell", command=text), shell.parse(text), live=True))
    # Only whoever runs the routine can override a rule: one inside the argv counts for nothing.
    verdict = verdict.allowing(caller.env.get(OVERRIDE, "").replace(",", " ").split())
    if verdict.decision and verdict.decision != "warn":
        denials = verdict.wanting(verdict.decision)
        names = ",".join(firing.name for firing in denials)
        said = " ".join(firing.message for firing in denials).removesuffix(".")
        hint = f"only if the user agrees, put {OVERRIDE}={names} before `jouet run`"
        raise Precondition(f"denied by {names}: {said}", hint=hint)
    warnings = [f"{f.name} warns: {f.message}" for f in verdict.wanting("warn")]
    return [*warnings, *verdict.faults]


class Tail:
    """The end of a stream, and how long the stream was."""

    def __init__(self) -> None:
        self.kept = bytearray()
        self.length = 0

    def add(self, data: bytes) -> None:
        self.length += len(data)
        self.kept += data
        del self.kept[:-MAX_OUTPUT]


def run(caller: Caller, argv: Sequence[str], seconds: float) -> dict[str, object]:
    """However this ends, nothing is left in the command's process group."""
    out, err = Tail(), Tail()
    try:
        process = subprocess.Popen(
            argv,
            cwd=caller.cwd,
            env=caller.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        raise Precondition(f"can't run {argv[0]}: {error.strerror}") from error
    with process:
        try:
            _collect(process, out, err, seconds)
        except subprocess.TimeoutExpired:
            raise TimedOut(f"timed out after {seconds:g} s: {argv[0]} was stopped") from None
        finally:
            process_group.end(process.pid)
    code = process.returncode
    return {
        "exit_code": code if code >= 0 else 128 - code,
        "stdout": bytes(out.kept),
        "stderr": bytes(err.kept),
        "dropped_bytes": sum(tail.length - len(tail.kept) for tail in (out, err)),
    }


def _collect(process: subprocess.Popen[bytes], out: Tail, err: Tail, seconds: float) -> None:
    deadline = time.monotonic() + seconds
    with selectors.DefaultSelector() as pipes:
        for pipe, tail in ((process.stdout, out), (process.stderr, err)):
            assert pipe
            pipes.register(pipe, selectors.EVENT_READ, tail)
        # What the command leaves behind may hold a pipe open, so its exit ends the reading too.
        exited = False
        while pipes.get_map() and not exited:
            exited = process.poll() is not None
            if not exited and time.monotonic() > deadline:
                raise subprocess.TimeoutExpired(process.args, seconds)
            for key, _ in pipes.select(0 if exited else POLL_SECONDS):
                if data := os.read(key.fd, MAX_OUTPUT):
                    key.data.add(data)
                else:
                    pipes.unregister(key.fileobj)
    process.wait(max(deadline - time.monotonic(), 0))
