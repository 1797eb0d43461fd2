from typing import Annotated

from typer import Argument

from jouet.cli import here
from jouet.cli.output import show
from jouet.notes import shelving
from jouet.text import count


def rm(ids: Annotated[list[str], Argument(help="Ids, or the start of each.")]) -> None:
    """Remove notes. They stay in the collection's history."""
    removed = shelving.remove(here.checkout(), ids)
    undo = f"jouet notes restore {' '.join(removed)}"
    show(
        {"notes": [{"id": id} for id in removed], "undo": undo},
        f"Removed {count(len(removed), 'note')}. To undo it, run `{undo}`.",
    )
