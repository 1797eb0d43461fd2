"""Decide which commands of a line its exit status must belong to. When in doubt, none."""

from __future__ import annotations

from jouet.shell.model import Command
from jouet.shell.syntax import Script

NONE, SUCCESS, FAILURE, BOTH = 0, 1, 2, 3


def of_pipelines(script: Script, credit: int) -> list[int]:
    """Only the last `&&`/`||` list counts, and in it only what nothing can skip or outvote."""
    credits = [NONE] * len(script)
    if not script or script[-1].joint == "&":
        return credits
    for index in reversed(range(len(script))):
        before = script[index - 1].joint if index else ";"
        if before == "&&":
            credit &= SUCCESS
        credits[index] = credit & FAILURE if before == "||" else credit
        if before != "&&":
            break
    return credits


def of_stage(credit: int, *, last: bool, pipefail: bool | None) -> int:
    """For a stage of a pipeline that has several. `pipefail` is None if it may be either."""
    if pipefail is False:
        return credit if last else NONE
    return credit & SUCCESS if last or pipefail else NONE


def left_after(command: Command) -> int:
    """The credit that can still be given in a line that goes on after this command."""
    program, args = command.program, command.args
    if program in ("exit", "return", "logout"):
        fails = len(args) == 1 and args[0] in ("1", "2") and program == "exit"
        return SUCCESS if fails else NONE
    if program in ("trap", "break", "continue") or "exec" in command.wrappers:
        return NONE
    if "eval" in command.wrappers and ("$" in program or "`" in program):
        return SUCCESS
    return BOTH
