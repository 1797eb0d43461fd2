"""Tell a failure from an exit status that only answers a question, as `grep`'s 1 does."""

from __future__ import annotations

from functools import lru_cache

from jouet.shell.line import parse
from jouet.shell.model import Command
from jouet.shell.shapes import replayable

# Each row is the statuses that answer, and the flags that one of must be given, if any.
_NO: tuple[tuple[int, ...], tuple[str, ...]] = ((1,), ())
_ASKS_FOR_STATUS = ("--quiet", "--exit-code", "--no-index", "--check")
_SAY_NO = """grep, egrep, fgrep, zgrep, rg, ag, ack, diff, cmp, test, [, [[, false, which, type,
    command, pgrep, pkill, pidof, lsof, printenv, git grep, git check-ignore, git merge-base,
    git merge-tree, git show-ref, jouet pickup, jouet doctor"""
ANSWERS = {name.strip(): _NO for name in _SAY_NO.split(",")} | {
    "git diff": ((1,), _ASKS_FOR_STATUS),
    "git diff-index": ((1,), _ASKS_FOR_STATUS),
    "git diff-files": ((1,), _ASKS_FOR_STATUS),
    "git config": ((1,), ("--get", "--get-all", "--get-regexp")),
    "git rev-parse": ((1,), ("--quiet", "-q")),
    "git symbolic-ref": ((1,), ("--quiet", "-q")),
    "git cat-file": ((1,), ("-e",)),
    "git ls-remote": ((2,), ("--exit-code",)),
    "gh pr checks": ((1, 8), ()),
    "jq": ((1,), ("-e", "--exit-status")),
    "kill": ((1,), ("-0",)),
    "ps": ((1,), ("-p",)),
    "systemctl is-active": ((3, 4), ()),
    "npm outdated": _NO,
    "npm audit": _NO,
    "pnpm audit": _NO,
}
_SELDOM_FAIL = frozenset({"cd", "echo", "printf", "export", "set", "true", "pwd", "sleep"})
XARGS_FAILED = 123


@lru_cache(1024)
def is_answer(shape: str, exit_code: int, *, complained: bool | None = None) -> bool:
    """Whether a line of this shape said "no" with this status, rather than went wrong.

    `complained` is whether it printed an error, where its output is known. That settles a line
    such as `make && grep x log`, whose status may be either command's.
    """
    commands = parse(replayable(shape)).commands
    suspects = [command for command in commands if command.owns_failure] or [
        command for command in commands if command.owns_success
    ]
    sure = bool(suspects)
    verdicts = [
        _answers(command, exit_code)
        for command in suspects or commands
        if command.program not in _SELDOM_FAIL
    ]
    return any(verdicts) and (complained is False or (all(verdicts) and (sure or not complained)))


def _answers(command: Command, exit_code: int) -> bool:
    if "xargs" in command.wrappers and exit_code == XARGS_FAILED:
        exit_code = 1
    words = (command.program, *command.subcommands)
    statuses, needed = ANSWERS.get(" ".join(words)) or ANSWERS.get(words[0], ((), ()))
    return exit_code in statuses and (not needed or any(word in needed for word in command.argv))
