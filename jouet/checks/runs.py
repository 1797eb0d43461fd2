"""A check's run, from the hook before its call to the hook that tells how it ended.

In between, all that is known of the call waits in one file.
"""

from __future__ import annotations

import json
import os
import shlex
import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet.caller import Caller
from jouet.checks import inbox, trees
from jouet.checks.reading import Planned, checks_in
from jouet.errors import Failed
from jouet.places import Worktree
from jouet.redact import redact
from jouet.settings import HOOKS_BUDGET_MS
from jouet.shell.model import Line
from jouet.text import unicode

BUDGET_SHARE = 0.8  # The rest is for the hook's other work.

Fault = Callable[[Exception], None]


class Begun(NamedTuple):
    id: str
    at: float
    session: str | None
    checks: list[Planned]
    before: dict[str, trees.Look]
    """By the root of each worktree."""


def begin(caller: Caller, line: Line, session: str | None, waiting: Path, fault: Fault) -> None:
    deadline = _deadline(caller)
    checks = [c for c in checks_in(line, caller) if Worktree.around(Path(c.target or c.folder))]
    if not checks:
        return
    before = _looks(filter(_can_claim, checks), caller, deadline, fault)
    at = caller.clock()
    id = f"{round(at * 1000):013}-{os.urandom(4).hex()}"
    inbox.write(waiting, Begun(id, at, session, checks, before))


def end(caller: Caller, waiting: Path, exit_code: int | None, fault: Fault, *, late: bool) -> None:
    """`late` is for a status that comes after the agent has gone on to other things."""
    deadline = _deadline(caller)
    begun = _load(waiting)
    if begun is None:
        return
    # Without a status it may still be running, and so a status may yet come.
    over = exit_code is not None
    second_look = (c for c in begun.checks if _can_claim(c) and not c.followed)
    after = _looks(second_look if over and begun.before else (), caller, deadline, fault)
    for number, check in enumerate(begun.checks):
        worktree = _worktree(check)
        if worktree is None:
            continue
        root = str(worktree.root)
        before, fingerprint = begun.before.get(root), None
        if over and before and _can_claim(check):
            fingerprint = trees.ran_on(
                before, after.get(root), led=check.led, followed=check.followed
            )
            # An untracked file that has come since may be anyone's by now.
            if late and fingerprint and fingerprint != before.whole:
                fingerprint = None
        result, why_unknown = check.result(exit_code)
        run = f"{begun.id}-{number:02}"
        tags = inbox.tag(root), inbox.tag(begun.session)
        fields = {
            "kind": check.kind,
            "command": _from_the_top(check, worktree.root),
            "result": result,
            "exit_code": None if why_unknown else exit_code,
            "why_unknown": why_unknown,
            "at": datetime.fromtimestamp(begun.at, UTC).isoformat(),
            "session": begun.session and redact(_whole(begun.session)),
            "worktree": redact(unicode(root)),
            "fingerprint": fingerprint,
        }
        inbox.add(worktree.common_dir, inbox.Name(run, str(int(over)), check.kind, *tags), fields)
    if over:
        waiting.unlink(missing_ok=True)


def _load(waiting: Path) -> Begun | None:
    """None if a parallel hook has finished it."""
    try:
        id, at, session, checks, before = json.loads(waiting.read_bytes())
    except FileNotFoundError:
        return None
    looks = {root: trees.Look(*look) for root, look in before.items()}
    return Begun(id, at, session, [Planned(*check) for check in checks], looks)


def _deadline(caller: Caller) -> float:
    return time.monotonic() + caller.settings[HOOKS_BUDGET_MS] / 1000 * BUDGET_SHARE


def _can_claim(check: Planned) -> bool:
    return bool(check.target) and not check.background and not (check.led and check.followed)


def _worktree(check: Planned) -> Worktree | None:
    """None too if its folder doesn't exist, since then the check didn't run there."""
    folder = Path(check.target or check.folder)
    return Worktree.around(folder) if folder.is_dir() else None


def _looks(
    checks: Iterable[Planned], caller: Caller, deadline: float, fault: Fault
) -> dict[str, trees.Look]:
    looks = {}
    for root in {worktree.root for worktree in map(_worktree, checks) if worktree}:
        try:
            looks[str(root)] = trees.look(root, caller.env, deadline)
        except (Failed, OSError) as error:
            fault(error)
    return looks


def _from_the_top(check: Planned, root: Path) -> str:
    folder, command = Path(check.folder), _whole(check.command)
    if folder == root:
        return command
    way = folder.relative_to(root) if folder.is_relative_to(root) else folder
    return f"cd {shlex.quote(redact(unicode(way)))} && {command}"


def _whole(text: str) -> str:
    """A payload may hold half of a surrogate pair, which no record can."""
    return text.encode(errors="backslashreplace").decode()
