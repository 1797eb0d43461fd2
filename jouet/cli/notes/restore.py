from typing import Annotated

from typer import Argument

from jouet.cli import here
from jouet.cli.output import Table, show
from jouet.notes import shelving


def restore(ids: Annotated[list[str], Argument(help="Ids, or the start of each.")]) -> None:
    """Bring back archived, retired or removed notes."""
    notes = shelving.restore(here.checkout(), ids)
    rows = [(note.id, "in use", note.title) for note in notes]
    show({"notes": notes}, Table(("id", "now", "title"), rows))
