"""Implement a bare `jouet`, which says how things stand here and what to run next."""

from __future__ import annotations

from gitstate import GitStateError
from jouet.base.caller import Caller
from jouet.base.errors import Failed, describe
from jouet.base.records import Record, redacted
from jouet.base.text import printable
from jouet.cli.status.parts import PARTS, Here, Step

MOST_STEPS = 2


class Line(Record, frozen=True):
    part: str
    text: str
    failed: bool = False


class Report(Record, frozen=True):
    parts: tuple[Line, ...]
    next: tuple[Step, ...]


def report(here: Here) -> Report:
    """A part with nothing to say has no line, and one that fails says why in its own."""
    lines: list[Line] = []
    steps: dict[str, Step] = {}
    for name, part in PARTS.items():
        try:
            finding = part(here)
        except Exception as error:
            expected = isinstance(error, Failed | GitStateError | OSError)
            why = str(error) if expected else describe(error)
            lines.append(Line(name, f"can't tell: {why}", failed=True))
            continue
        if finding:
            lines.append(Line(name, finding.text))
            if finding.step:
                steps.setdefault(finding.step.command, finding.step)
    return redacted(Report(tuple(lines), tuple(steps.values())[:MOST_STEPS]))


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
    return "\n".join([*facts, "", *steps, "`jouet --help` lists the commands."])
