"""`jouet notes drilldown`."""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here, output
from jouet.notes import graph


def drilldown(id: Annotated[str, typer.Argument(help="A note's id, or the start of it.")]) -> None:
    """Show a note with the code that it rests on."""
    found = graph.drilldown(here.checkout(), id)
    output.show(found, graph.text.render(found))
