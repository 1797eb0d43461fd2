from typing import Annotated

import msgspec
from typer import Argument

from jouet.cli import here, output
from jouet.notes import full_text, listing


def show(id: Annotated[str, Argument(help="A note's id, or the start of it.")]) -> None:
    """Show a note, what it rests on and its history."""
    shown = listing.shown(here.caller(), id)
    data = msgspec.to_builtins(shown.note) | msgspec.to_builtins(shown.verdict)
    output.show(data, full_text.render(shown))
