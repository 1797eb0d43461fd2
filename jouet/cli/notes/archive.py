from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.notes import shelving
from jouet.text import count


def archive(
    ids: Annotated[list[str], Argument(help="Ids, or the start of each.")],
    why: Annotated[str, Option(help="The reason, kept with each note.")] = "by hand",
) -> None:
    """Stop serving notes, and keep them."""
    notes = shelving.archive(here.checkout(), ids, why)
    undo = f"jouet notes restore {' '.join(note.id for note in notes)}"
    show({"notes": notes}, f"Archived {count(len(notes), 'note')}. To undo it, run `{undo}`.")
