"""Implement `jouet notes find` and `drilldown`."""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here, output
from jouet.notes import code_lookup


def find(
    symbol: Annotated[str, typer.Argument(help="A name, Class.method or PATH:SYMBOL.")],
) -> None:
    """Show a definition, its callers and callees, and its notes."""
    found = code_lookup.find(here.checkout(), symbol)
    output.show(found, code_lookup.render(found))


def drilldown_note(
    id: Annotated[str, typer.Argument(help="A note's id, or the start of it.")],
) -> None:
    """Show a note with the code that it rests on."""
    found = code_lookup.drilldown(here.checkout(), id)
    output.show(found, code_lookup.render(found))
