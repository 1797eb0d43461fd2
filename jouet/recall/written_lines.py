"""Work out which lines a call or a change of a file wrote, and hash those."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from jouet.agents import call_inputs
from jouet.agents.call_inputs import Edit
from jouet.agents.transcript import ToolCall
from jouet.base.places import Worktree
from jouet.base.redact import REDACTED, redact
from jouet.recall.record import Written, line_hash
from jouet.shell import parse
from jouet.shell.model import Command

MAX_LINES = 5000  # Of one file in one turn. More than that is generated, or data.
MAX_FILE_BYTES = 4 << 20
PRINTERS = ("cat", "tee", "echo", "printf")
WRITES_TEXT = re.compile(r"(?<![0-9&=>-])>>? ?(?!/dev/)[\w./\"']|\btee ")


def hashes(lines: Iterable[str]) -> tuple[int, ...]:
    """A line that holds a secret gets no hash, since a guess could be tried against it."""
    kept = redact("\n".join(islice(lines, MAX_LINES))).split("\n")
    return tuple(filter(None, (line_hash(line) for line in kept if REDACTED not in line)))


def lines_of(content: bytes | None) -> list[str]:
    """A file that is missing, binary or very large has none."""
    if not content or len(content) > MAX_FILE_BYTES or b"\0" in content:
        return []
    return content.decode(errors="replace").removesuffix("\n").split("\n")


def added(before: list[str], after: list[str]) -> Iterator[int]:
    """Yield the places in `after` of the lines that are new. One that only moved is not."""
    old = Counter(map(line_hash, before))
    for place, hash in enumerate(map(line_hash, after)):
        old[hash] -= 1
        if hash and old[hash] < 0:
            yield place


def of_call(call: ToolCall, cwd: str) -> list[Written]:
    """Each path is absolute, if `cwd` is."""
    edits: Iterable[Edit] = ()
    if call.tool == "edit":
        edits = call_inputs.edits(call)
    elif call.command and _may_print_to_a_file(call.command):
        edits = (edit for command in parse(call.command).commands for edit in _printed(command))
    return [
        Written(absolute(edit.path, cwd), hashes(edit.lines), whole=edit.whole) for edit in edits
    ]


def _may_print_to_a_file(line: str) -> bool:
    """Parsing every command would cost more than all the rest of reading a session."""
    return any(map(line.__contains__, PRINTERS)) and bool(WRITES_TEXT.search(line))


def _printed(command: Command) -> Iterator[Edit]:
    """Yield the text that a command spells out and sends to a file."""
    if command.program not in PRINTERS or command.directory is None or command.elsewhere:
        return
    if command.program in ("echo", "printf"):
        lines = [line for word in (" ".join(command.args), *command.args) for line in _lines(word)]
        lines = list(dict.fromkeys(lines))
    else:
        lines = (command.stdin or "").split("\n")
    targets = {r.target: r.operator == ">" for r in command.redirects if r.operator in (">", ">>")}
    if command.program == "tee":
        targets |= dict.fromkeys(command.args, "-a" not in command.argv)
    for target, whole in targets.items():
        if not target.startswith("/dev/") and "$" not in target:
            yield Edit(os.path.join(command.directory, target), lines, whole)


def _lines(word: str) -> list[str]:
    return word.replace("\\n", "\n").split("\n")


def absolute(path: str, cwd: str) -> str:
    return os.path.normpath(os.path.join(cwd, path))


def from_top(path: str, cwd: str) -> str:
    """Spell a path from the top of its worktree, if that is of the session's repository.

    Where the session's folder is gone, or in no repository, that folder stands for the top.
    """
    own = _worktree(cwd) if os.path.isdir(cwd) else None
    top = cwd
    if own:
        folder, name = os.path.split(path)
        other = _worktree(folder)
        if other is None or other.common_dir != own.common_dir:
            return path
        top, path = str(other.root), os.path.join(os.path.realpath(folder), name)
    return path.removeprefix(os.path.join(top, ""))


def _worktree(folder: str) -> Worktree | None:
    is_usable = os.path.isabs(folder) and "\0" not in folder
    return Worktree.around(Path(os.path.realpath(folder))) if is_usable else None
