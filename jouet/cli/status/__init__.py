"""Implement a bare `jouet`, which says how things stand here and what to run next."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from gitstate import GitStateError
from jouet.base.caller import Caller
from jouet.base.errors import Failed, describe
from jouet.base.records import Record, redacted
from jouet.base.text import printable
from jouet.cli.status.parts import PARTS, Here, Step, worktrees
from jouet.handoff.worktrees import Row

MOST_STEPS = 2
MAX_REQUEST = 50
WIDEST_BRANCH = 30


class Line(Record, frozen=True):
    part: str
    text: str
    failed: bool = False


class Report(Record, frozen=True):
    parts: tuple[Line, ...]
    next: tuple[Step, ...]
    worktrees: tuple[Row, ...] = ()


def report(here: Here) -> Report:
    """A part with nothing to say has no line, and one that fails says why in its own."""
    lines: list[Line] = []
    steps: dict[str, Step] = {}
    rows: list[Row] = []
    # git reads the worktrees while the other parts are worked out.
    pool = ThreadPoolExecutor(1)
    ahead = pool.submit(worktrees, here)
    pool.shutdown(wait=False)
    for name, part in PARTS.items():
        try:
            finding = ahead.result() if part is worktrees else part(here)
        except Exception as error:
            expected = isinstance(error, Failed | GitStateError | OSError)
            why = str(error) if expected else describe(error)
            lines.append(Line(name, f"can't tell: {why}", failed=True))
            continue
        if finding:
            lines.append(Line(name, finding.text))
            rows += finding.worktrees
            if finding.step:
                steps.setdefault(finding.step.command, finding.step)
    return redacted(Report(tuple(lines), tuple(steps.values())[:MOST_STEPS], tuple(rows)))


def look() -> Report:
    # Settings that are wrong are something to report here, not a reason to stop.
    try:
        caller = Caller.this_process().serve()
    except FileNotFoundError:
        return Report((Line("folder", "the current folder has been removed", failed=True),), ())
    return report(Here(caller))


def render(found: Report) -> str:
    width = max(len(line.part) for line in found.parts)
    facts = [f"{line.part.capitalize():{width}}  {printable(line.text)}" for line in found.parts]
    steps = [f"`{step.command}` {step.why}." for step in found.next]
    return "\n".join(
        [*facts, *_worktrees(found.worktrees), "", *steps, "`jouet --help` lists the commands."]
    )


def _worktrees(rows: Sequence[Row]) -> Iterator[str]:
    width = min(max((len(row.title) for row in rows), default=0), WIDEST_BRANCH)
    for row in rows:
        facts = [*row.facts(MAX_REQUEST), *([] if row.here else [f"in {row.path}"])]
        yield printable(f"{'*' if row.here else ' ':>3} {row.title:{width}}  {'; '.join(facts)}")
