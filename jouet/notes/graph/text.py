"""What was found, as text for a person or a model."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby

from jouet.notes import block
from jouet.notes.answer import Answer
from jouet.notes.graph.found import Defined, Found
from jouet.text import count, printable


def render(found: Found) -> str:
    sections = [
        *map(_definition, found.definitions),
        (f"{place.pointer} is no longer there." for place in found.missing),
        _callers(found),
        (f"Left out: {sentence}" for sentence in found.left_out),
    ]
    code = ("\n".join(map(printable, lines)) for lines in sections)
    return "\n\n".join(filter(None, [block.render(Answer(found.notes)), *code]))


def _definition(defined: Defined) -> Iterator[str]:
    spans = ", ".join(f"{first}-{last}" for first, last in defined.lines)
    yield f"## {defined.pointer}" + (f" (lines {spans})" if spans else "")
    if defined.text:
        yield from (f"    {line.expandtabs(4)}".rstrip() for line in defined.text.split("\n"))
    if defined.lines_left_out:
        yield f"({count(defined.lines_left_out, 'line')} left out)"
    if defined.callees:
        yield f"Calls: {', '.join(defined.callees)}"
    if defined.notes:
        yield f"Notes: {', '.join(defined.notes)}"


def _callers(found: Found) -> Iterator[str]:
    for name, sites in groupby(found.callers, key=lambda site: site.name):
        yield f"Calls of anything named {name}:"
        for site in sites:
            yield f"  {site.path}:{site.line}" + (f" in {site.within}" if site.within else "")
