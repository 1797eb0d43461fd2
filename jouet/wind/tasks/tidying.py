"""A command as it would be written in a task, without what an agent adds for its own sake."""

from __future__ import annotations

import os
import re
import shlex

from jouet.wind.tasks.history import Roots

LONGEST = 500
"""A longer line is a script, and belongs in a file."""

LEADING_CD = re.compile(r"""cd +(?:'([^']*)'|"([^"$`\\]*)"|([\w./@+-]+)) *(?:&&|;|\n)\s*""")
TRAILING_CUT = re.compile(r"(?: +2>&1)? *(?<![|\\])\|&? *(?:tail|head)(?: +(?:-\w+|\+?\d+))*$")


def tidy(command: str, cwd: str, roots: Roots) -> str | None:
    """The command as run from the top of the repository. None if it ran elsewhere or is long."""
    command = command.strip()
    if cd := LEADING_CD.match(command):
        cwd = os.path.join(cwd, cd[1] or cd[2] or cd[3] or "")
        command = command[cd.end() :]
    if len(command) > LONGEST or not (folder := roots.relative(cwd)):
        return None
    while cut := TRAILING_CUT.search(command):
        command = command[: cut.start()]
    if ">" not in command.removesuffix(" 2>&1"):
        command = command.removesuffix(" 2>&1")
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
