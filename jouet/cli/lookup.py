"""Implement `jouet lookup`."""

from typing import Annotated

from typer import Argument, Option

from jouet.base.errors import Usage
from jouet.cli import here
from jouet.cli.output import show
from jouet.notes import serving
from jouet.notes.answer import render
from jouet.notes.record import Kind


def lookup(
    query: Annotated[
        list[str] | None, Argument(help="Words to search for, or a note's id.")
    ] = None,
    kind: Annotated[
        Kind | None, Option(help="Only notes of this kind. With no query, all of them.")
    ] = None,
    limit: Annotated[
        int | None,
        Option(
            "--limit",
            "-n",
            min=1,
            max=100_000,
            help=f"How many at most. A search stops at {serving.LOOKUP_LIMIT}.",
        ),
    ] = None,
) -> None:
    """Search the code notes widely. A stale one says what changed."""
    if not (query or kind):
        raise Usage("lookup needs a query", hint="`jouet lookup --kind KIND` lists a whole kind")
    answer = serving.lookup(here.caller(), " ".join(query or ()), kind=kind, limit=limit)
    show(answer, render(answer) or "No note matches.", keep="notes")
