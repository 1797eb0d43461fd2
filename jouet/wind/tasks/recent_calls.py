"""List the shell calls that sessions made lately, in any of a repository's worktrees."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path

from msgspec import Struct

from jouet.base.places import Worktree
from jouet.checks.printed_result import shows_failure
from jouet.sessions import catalog, reading, store
from jouet.sessions.reading import Use
from jouet.store.checkout import Checkout


class History(Struct):
    calls: list[Use]
    """The oldest session's first. Only an output that shows a failure is kept."""
    problems: list[str]
    """Why there may have been more calls than these."""


class Roots:
    """The worktrees of one repository."""

    def __init__(self, checkout: Checkout) -> None:
        # A worktree may lie inside another, so the deepest is tried first.
        self._paths = sorted({*checkout.worktrees(), checkout.root}, reverse=True)

    def relative(self, folder: str | None) -> str | None:
        """`folder` from the top of its worktree, or None if it is not this repository's."""
        if not folder or not os.path.isabs(folder) or not folder.isprintable():
            return None
        path = Path(os.path.realpath(folder))
        root = next(filter(path.is_relative_to, self._paths), None)
        if root is None:
            return None
        nearest = Worktree.around(path)
        return None if nearest and root in nearest.root.parents else str(path.relative_to(root))


def since(checkout: Checkout, roots: Roots, moment: float) -> History:
    found = catalog.find(checkout.caller, since=moment, subagents=True)
    ours = [each for each in found if roots.relative(each.header.cwd)]
    ours.sort(key=lambda each: (each.header.started or 0, each.modified))
    paths, read = [each.path for each in ours], partial(_read, moment)
    calls: dict[object, Use] = {}
    problems: list[str] = []
    for _, one in store.read_each(read, paths, store.no_progress, problems.append):
        problems += one.problems
        for use in one.calls:
            # A resumed session's transcript repeats the calls of the one that it came from.
            calls.setdefault((use.call.id, use.call.at or use.session, use.command), use)
    return History(list(calls.values()), problems)


def _read(moment: float, path: Path) -> History:
    session = reading.read(path)
    calls = [use for use in session.shell_calls if (use.call.at or moment) >= moment]
    for use in calls:
        if use.result and not shows_failure(use.result.output):
            use.result.output = ""
    return History(calls, list(filter(None, [session.missing_calls])))
