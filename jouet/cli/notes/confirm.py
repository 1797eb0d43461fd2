"""`jouet notes confirm`"""

from __future__ import annotations

from typing import Annotated

import typer

from jouet.cli import here
from jouet.cli.output import show
from jouet.notes import confirming
from jouet.text import printable


def confirm(
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Notes that still hold.")],
) -> None:
    """Accept the code that a note rests on as it is now. Earlier versions stay accepted."""
    notes = confirming.confirm(here.checkout(), ids)
    show(
        {"notes": [{"id": note.id, "title": note.title, "status": "fresh"} for note in notes]},
        *(printable(f"Confirmed {note.id}: {note.title}") for note in notes),
    )
