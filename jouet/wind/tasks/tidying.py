"""A command as it would be written in a task, without what an agent adds for its own sake."""

from __future__ import annotations

import os
import re
import shlex

from jouet.sessions.commands import parsed
from jouet.wind.tasks.history import Roots
from jouet.wind.tasks.worth import work

LONGEST = 500
"""A longer line is a script, and belongs in a file."""

LEADING_CD = re.compile(r"""cd +(?:'([^']*)'|"([^"$`\\]*)"|([\w./@+-]+)) *(?:&&|;|\n)\s*""")
_KEPT = r"""('[^']*'|"(?:[^"\\]|\\.)*"|\\.|\|\||> *\S+ +2>&1)"""
_CUT = r" *(?<!\|)\|&? *(?:tail|head)(?: +(?:-\w+|\+?\d+))*"
DRESSING = re.compile(rf"{_KEPT}|(?: +2>&1(?:{_CUT})*|(?:{_CUT})+)(?= *(?:&&|;|$))")
"""What shortens a step's output. Its group is what only looks like that, and stays."""
SEPARATOR = re.compile(rf"{_KEPT}| *[;\n]\s*", re.S)


def tidy(command: str, cwd: str, roots: Roots) -> str | None:
    """The command as run from the top of the repository. None if it ran elsewhere or is long."""
    command = command.strip()
    if cd := LEADING_CD.match(command):
        cwd = os.path.join(cwd, cd[1] or cd[2] or cd[3] or "")
        command = command[cd.end() :]
    if len(command) > LONGEST or not (folder := roots.relative(cwd)):
        return None
    command = _chained(DRESSING.sub(r"\1", command))
    return command if folder == "." else f"cd {shlex.quote(folder)} && {command}"


def _chained(command: str) -> str:
    """With `&&` for each `;` or new line, where every step is one that has to succeed."""
    joined = SEPARATOR.sub(lambda match: match[1] or " && ", command)
    if joined == command:
        return command
    before, after = parsed(command), parsed(joined)
    same = [one.argv for one in before.commands] == [one.argv for one in after.commands]
    # A `pkill` or a `grep` may fail harmlessly, and must not stop what follows it.
    needed = work(after)
    vital = all(one in needed or one.program in ("cd", "export") for one in after.commands)
    return joined if same and vital and not after.unparsed else command
