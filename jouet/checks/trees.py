"""Looking at a worktree before and after a check, and deciding which tree the check ran on."""

from __future__ import annotations

import json
import os
import re
import select
import signal
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, NoReturn

from jouet.errors import Failed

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
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        try:
            if (child := os.fork()) == 0:
                _report(root, env, writer)
        finally:
            os.close(writer)
        with suppress(OSError):  # The child does the same, and either may be first.
            os.setpgid(child, child)
        in_time = select.select([pipe], [], [], max(0, deadline - time.monotonic()))[0]
        if not in_time:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child, signal.SIGKILL)
        answer = json.loads(pipe.read() or '"it was killed"') if in_time else None
        with suppress(ChildProcessError):
            os.waitpid(child, 0)
    if not isinstance(answer, list):
        raise Failed(f"no fingerprint for a check: {answer or 'hooks.budget_ms ran out'}")
    return Look(*answer)


def _report(root: Path, env: Mapping[str, str], pipe: int) -> NoReturn:
    try:
        os.setpgid(0, 0)
        from gitstate import Repository
        from jouet.checks.fingerprint import Tree

        tree = Tree(Repository.find(root, env))
        whole = tree.digest()
        outputs = [path for path in tree.status.untracked if _could_be_output(path)]
        os.write(pipe, json.dumps([whole, tree.digest(outputs) if outputs else whole]).encode())
    except Exception as error:
        os.write(pipe, json.dumps(str(error)).encode())
    finally:
        os._exit(0)


def _could_be_output(path: str) -> bool:
    *folders, name = path.split("/")
    return not SOURCE.search(name) or not OUTPUT_FOLDERS.isdisjoint(folders)
