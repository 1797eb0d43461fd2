"""A command as it would be written in a task, without what an agent adds for its own sake."""

from __future__ import annotations

import os
import re
import shlex

from jouet.wind.tasks.history import Roots

LONGEST = 500
"""A longer line is a script, and belongs in a file."""

LEADING_CD = re.compile(r"""cd +(?:'([^']*)'|"([^"$`\\]*)"|([\w./@+-]+)) *(?:&&|;|\n)\s*""")
_KEPT = r"""('[^']*'|"(?:[^"\\]|\\.)*"|\\.|\|\||> *\S+ +2>&1)"""
_CUT = r" *(?<!\|)\|&? *(?:tail|head)(?: +(?:-\w+|\+?\d+))*"
DRESSING = re.compile(rf"{_KEPT}|(?: +2>&1(?:{_CUT})*|(?:{_CUT})+)(?= *(?:&&|;|$))")
"""What shortens a step's output. Its group is what only looks like that, and stays."""


def tidy(command: str, cwd: str, roots: Roots) -> str | None:
    """The command as run from the top of the repository. None if it ran elsewhere or is long."""
    command = command.strip()
    if cd := LEADING_CD.match(command):
        cwd = os.path.join(cwd, cd[1] or cd[2] or cd[3] or "")
        command = command[cd.end() :]
    if len(command) > LONGEST or not (folder := roots.relative(cwd)):
        return None
    command = DRESSING.sub(r"\1", command)
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"
