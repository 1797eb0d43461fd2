"""A bare `jouet`."""

from jouet.caller import Caller
from jouet.status.parts import Here
from jouet.status.report import Line, Report, report
from jouet.text import printable


def look() -> Report:
    # Settings that are wrong are something to report here, not a reason to stop.
    try:
        caller = Caller.this_process()
    except FileNotFoundError:
        return Report((Line("folder", "the current folder has been removed", failed=True),), ())
    return report(Here(caller))


def render(found: Report) -> str:
    width = max(len(line.part) for line in found.parts)
    facts = [f"{line.part.capitalize():{width}}  {printable(line.text)}" for line in found.parts]
    steps = [f"`{step.command}` {step.why}." for step in found.next]
    return "\n".join([*facts, "", *steps, "`jouet --help` lists the commands."])
