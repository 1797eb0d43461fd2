from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.notes import block, serving
from jouet.notes.record import Kind


def lookup(
    query: Annotated[list[str], Argument(help="Words to search for, or a note's id.")],
    kind: Annotated[Kind | None, Option(help="Only notes of this kind.")] = None,
    limit: Annotated[
        int, Option("--limit", "-n", min=1, max=100_000, help="How many at most.")
    ] = serving.LOOKUP_LIMIT,
) -> None:
    """Search the code notes widely. A stale one says what changed."""
    answer = serving.lookup(here.caller(), " ".join(query), kind=kind, limit=limit)
    show(answer, block.render(answer) or "No note matches.", keep="notes")
