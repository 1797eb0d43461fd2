"""Check a routine's command against the rules, and run it within limits of time and output."""

from __future__ import annotations

import shlex
from collections.abc import Sequence

from jouet import agents, shell
from jouet.agents.events import Call
from jouet.base import subprocesses
from jouet.base.caller import Caller
from jouet.base.errors import Precondition, TimedOut
from jouet.jobs import process_group
from jouet.rules import grants
from jouet.rules.in_force import judge_call
from jouet.rules.judge import OVERRIDE
from jouet.rules.verdict import Case

MAX_OUTPUT = 1 << 20


def vet(caller: Caller, argv: Sequence[str]) -> list[str]:
    """Return the rules' warnings about a command. A question stops it until the person answers."""
    text, session = shlex.join(argv), agents.session_id(caller.env)
    case = Case(caller, Call("shell", command=text), shell.parse(text), live=True)
    verdict = judge_call(case)
    # Only whoever runs the routine can override a rule: one inside the argv counts for nothing.
    named = caller.env.get(OVERRIDE, "").replace(",", " ").split()
    firings = (one._replace(overridden=False) for one in verdict.firings if one.name not in named)
    verdict = grants.apply(verdict._replace(firings=tuple(firings)), case, session)
    if verdict.decision in ("deny", "ask"):
        stopping = verdict.wanting(verdict.decision)
        names = ",".join(firing.name for firing in stopping)
        said = " ".join(firing.message for firing in stopping).removesuffix(".")
        if verdict.decision == "deny":
            raise Precondition(f"denied by {names}: {said}")
        code = grants.ask(verdict, case, session).code
        hint = f"the user can allow it with `jouet rule allow {code}`; then run the routine again"
        raise Precondition(f"{names} needs the user's consent: {said}", hint=hint)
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
