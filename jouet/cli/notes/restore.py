from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import Table, show
from jouet.errors import Usage
from jouet.notes import shelving


def restore(
    ids: Annotated[list[str], Argument(help="Ids, or the start of each.")],
    revision: Annotated[
        int | None,
        Option(metavar="N", help="Bring back the text in this entry of the note's history."),
    ] = None,
) -> None:
    """Bring back archived, retired or removed notes, or a note's earlier text."""
    if revision is None:
        notes = shelving.restore(here.checkout(), ids)
    elif len(ids) == 1:
        notes = [shelving.restore_text(here.checkout(), ids[0], revision)]
    else:
        raise Usage("--revision takes one note", hint="`jouet notes show ID` numbers its history")
    rows = [(note.id, "in use", note.title) for note in notes]
    show({"notes": notes}, Table(("id", "now", "title"), rows))
