"""`jouet notes find`."""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here, output
from jouet.notes import graph


def find(
    symbol: Annotated[str, typer.Argument(help="A name, Class.method or PATH:SYMBOL.")],
) -> None:
    """Show a definition, its callers and callees, and its notes."""
    found = graph.find(here.checkout(), symbol)
    output.show(found, graph.text.render(found))
