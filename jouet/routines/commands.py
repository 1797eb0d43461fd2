"""Check a routine's command against the rules, and run it within limits of time and output."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from jouet import shell
from jouet.agents.events import Call
from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, TimedOut
from jouet.jobs import process_group
from jouet.rules.in_force import judge_call
from jouet.rules.judge import OVERRIDE
from jouet.rules.verdict import Case

MAX_OUTPUT = 1 << 20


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


def run(caller: Caller, argv: Sequence[str], seconds: float) -> dict[str, object]:
    """However this ends, nothing is left in the command's process group."""
    try:
        code, out, err = subprocesses.run(
            argv,
            cwd=caller.cwd,
            env=caller.env,
            seconds=seconds,
            limit=MAX_OUTPUT,
            end_group=process_group.end,
        )
    except subprocesses.NotStarted as error:
        raise Precondition(error.message) from error
    except subprocesses.TooSlow:
        raise TimedOut(f"timed out after {seconds:g} s: {argv[0]} was stopped") from None
    return {
        "exit_code": code if code >= 0 else 128 - code,
        "stdout": bytes(out.kept),
        "stderr": bytes(err.kept),
        "dropped_bytes": sum(tail.length - len(tail.kept) for tail in (out, err)),
    }
