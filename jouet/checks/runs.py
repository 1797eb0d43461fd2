"""Follow a check from the hook before it to the hook after, and decide which tree it ran on.

In between, all that is known of the call waits in one file.
"""

from __future__ import annotations

import json
import os
import re
import shlex
import time
from collections.abc import Callable, Iterable, Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.errors import Failed
from jouet.base.own_processes import forked_result
from jouet.base.places import Worktree
from jouet.base.redact import redact
from jouet.base.settings import HOOKS_BUDGET_MS
from jouet.base.text import unicode
from jouet.checks import unstored_runs
from jouet.checks.find_in_command import Planned, checks_in
from jouet.shell.model import Line

# An untracked file that appears or changes during a run is the run's output, unless it is source.
SOURCE = re.compile(
    r"\.(pyi?|[cm]?[jt]sx?|vue|svelte|go|rs|[ch](pp)?|cc|m|swift|java|kt|scala|cs|rb|php|exs?|erl"
    r"|hs|ml|lua|dart|zig|sh|sql|proto|tf|toml|ya?ml|ini|cfg)$"
)
OUTPUT_FOLDERS = frozenset(
    {"build", "dist", "out", "target", "coverage", "htmlcov", "node_modules"}
)


class Look(NamedTuple):
    whole: str
    """The fingerprint."""
    inputs: str
    """The same, without the untracked files that could be a run's output."""


def ran_on(before: Look | None, after: Look | None, *, led: bool, followed: bool) -> str | None:
    """The fingerprint to claim, if any.

    `led` and `followed` say that something else may have changed files between the first look
    and the check, and between the check and the second look.
    """
    if before is None or (led and followed):
        return None
    if followed:
        return before.whole
    return after.whole if after and after.inputs == before.inputs else None


def look(root: Path, env: Mapping[str, str], deadline: float) -> Look:
    """It runs in a process group of its own, so that git and its filters end at the deadline."""
    try:
        answer = forked_result(
            lambda: _fingerprints(root, env), max(0, deadline - time.monotonic())
        )
    except TimeoutError:
        answer = "hooks.budget_ms ran out"
    if not isinstance(answer, list):
        raise Failed(f"no fingerprint for a check: {answer or 'it was killed'}")
    return Look(*answer)


def _fingerprints(root: Path, env: Mapping[str, str]) -> list[str] | str:
    """Return the fields of a `Look`, or why there is none."""
    try:
        from gitstate import Repository
        from jouet.checks.fingerprint import Tree

        tree = Tree(Repository.find(root, env))
        whole = tree.digest()
        outputs = [path for path in tree.status.untracked if _could_be_output(path)]
        return [whole, tree.digest(outputs) if outputs else whole]
    except Exception as error:
        return str(error)


def _could_be_output(path: str) -> bool:
    *folders, name = path.split("/")
    return not SOURCE.search(name) or not OUTPUT_FOLDERS.isdisjoint(folders)


BUDGET_SHARE = 0.8  # The rest is for the hook's other work.

Fault = Callable[[Exception], None]


class Begun(NamedTuple):
    id: str
    at: float
    session: str | None
    checks: list[Planned]
    before: dict[str, Look]
    """By the root of each worktree."""


def begin(caller: Caller, line: Line, session: str | None, waiting: Path, fault: Fault) -> None:
    deadline = _deadline(caller)
    checks = [c for c in checks_in(line, caller) if Worktree.around(Path(c.target or c.folder))]
    if not checks:
        return
    before = _looks(filter(_can_claim, checks), caller, deadline, fault)
    at = caller.clock()
    id = f"{round(at * 1000):013}-{os.urandom(4).hex()}"
    unstored_runs.write(waiting, Begun(id, at, session, checks, before))


def end(
    caller: Caller,
    waiting: Path,
    exit_code: int | None,
    fault: Fault,
    *,
    late: bool,
    output: str | None = None,
) -> None:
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
            fingerprint = ran_on(before, after.get(root), led=check.led, followed=check.followed)
            # An untracked file that has come since may be anyone's by now.
            if late and fingerprint and fingerprint != before.whole:
                fingerprint = None
        result, why_unknown = check.result(exit_code)
        own_code = None if why_unknown else exit_code
        # The output of a line with several checks may be any one's.
        go_by_output = why_unknown and over and len(begun.checks) == 1
        if go_by_output and (printed := check.printed_result(output or "")):
            result, why_unknown = printed, None
        run = f"{begun.id}-{number:02}"
        tags = unstored_runs.tag(root), unstored_runs.tag(begun.session)
        fields = {
            "kind": check.kind,
            "command": _from_the_top(check, worktree.root),
            "result": result,
            "exit_code": own_code,
            "why_unknown": why_unknown,
            "at": datetime.fromtimestamp(begun.at, UTC).isoformat(),
            "session": begun.session and redact(_whole(begun.session)),
            "worktree": redact(unicode(root)),
            "fingerprint": fingerprint,
        }
        unstored_runs.add(
            worktree.common_dir, unstored_runs.Name(run, str(int(over)), check.kind, *tags), fields
        )
    if over:
        waiting.unlink(missing_ok=True)


def _load(waiting: Path) -> Begun | None:
    """None if a parallel hook has finished it."""
    try:
        id, at, session, checks, before = json.loads(waiting.read_bytes())
    except FileNotFoundError:
        return None
    looks = {root: Look(*look) for root, look in before.items()}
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
) -> dict[str, Look]:
    looks = {}
    for root in {worktree.root for worktree in map(_worktree, checks) if worktree}:
        try:
            looks[str(root)] = look(root, caller.env, deadline)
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
