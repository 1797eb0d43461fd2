"""Asking each part in turn, and choosing what to suggest."""

from __future__ import annotations

from gitstate import GitStateError
from jouet.errors import Failed, describe
from jouet.records import Record, redacted
from jouet.status.parts import PARTS, Here, Step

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
