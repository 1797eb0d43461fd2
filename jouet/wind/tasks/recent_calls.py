"""List the shell calls that sessions made lately, in any of a repository's worktrees."""

from __future__ import annotations

import os
import re
from functools import partial
from pathlib import Path

from msgspec import Struct

from jouet.base.errors import Failed
from jouet.base.places import Worktree
from jouet.base.text import unicode
from jouet.sessions import catalog, parallel, reading
from jouet.store.checkout import Checkout
from jouet.wind.digest.calls import check_failed
from jouet.wind.redacted_quotes import visible

BAD_ENDING = re.compile(
    r"(?m)\b[1-9]\d* (?:failed|failing|errors?)\b"
    r"|^(?:make\S*: \*\*\*|npm (?:ERR!|error)|\w+Error: )"
)


class Call(Struct, frozen=True):
    command: str
    cwd: str
    exited_zero: bool
    shows_failure: bool
    """Going by what was kept of its output."""
    session: str
    """A subagent's calls count as its parent's."""
    where: str
    """The transcript's id and the line."""
    id: str
    at: float | None


class History(Struct):
    calls: list[Call]
    """The oldest session's first."""
    problems: list[str]
    """Why there may have been more calls than these."""


class Roots:
    """The worktrees of one repository."""

    def __init__(self, checkout: Checkout) -> None:
        listed = os.fsdecode(checkout.repository.git("worktree", "list", "--porcelain"))
        lines = (line.partition(" ") for line in listed.split("\n"))
        paths = {Path(path).resolve() for key, _, path in lines if key == "worktree"}
        # A worktree may lie inside another, so the deepest is tried first.
        self._paths = sorted(paths | {checkout.root}, reverse=True)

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
    calls: dict[object, Call] = {}
    problems: list[str] = []
    for one in parallel.each(partial(_read, moment), [each.path for each in ours]):
        problems += one.problems
        for call in one.calls:
            # A resumed session's transcript repeats the calls of the one that it came from.
            calls.setdefault((call.id, call.at or call.session, call.command), call)
    return History(list(calls.values()), problems)


def _shows_failure(output: str) -> bool:
    return check_failed(output) or bool(BAD_ENDING.search(visible(output)))


def _read(moment: float, path: Path) -> History:
    try:
        session = reading.read(path)
    except Failed as error:
        return History([], [error.message])
    header, found = session.header, History([], [])
    for use in session.uses:
        call = use.call
        if call.command and not call.shortened and (call.at or moment) >= moment:
            found.calls.append(
                Call(
                    command=call.command,
                    cwd=call.cwd or header.cwd or "",
                    exited_zero=use.result is not None and use.result.ending == "ok",
                    shows_failure=use.result is not None and _shows_failure(use.result.output),
                    session=header.parent or header.id,
                    where=f"{header.id} L{call.line}",
                    id=call.id,
                    at=call.at,
                )
            )
    if reading.LEFT_OUT in session.passed_over or any(u.call.shortened for u in session.uses):
        found.problems.append(f"{unicode(path)} is too large for all its calls to be read")
    return found
