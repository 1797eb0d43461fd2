"""Implement `jouet orient`."""

import sys
from typing import Annotated

from typer import Argument, Option

from jouet import agents
from jouet.base.errors import Precondition
from jouet.base.files import MAX_TYPED_BYTES, STDIN, read_start
from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.notes import serving
from jouet.notes.answer import render

MISSES = {
    "no_notes": "this repository has no notes; `jouet notes import` makes some from its documents,"
    " and `jouet notes mine` from its history",
    "no_match": "no note matches that",
    "below_gate": "no note is close enough; `jouet lookup` shows weaker matches",
    "already_loaded": "the notes that match are in a file that your agent has read",
    "only_stale": "the notes that match are not fresh; `jouet lookup` shows them",
}


def orient(
    request: Annotated[list[str], Argument(help="What you are about to do. - is stdin.")],
    budget: Annotated[
        int | None, Option(min=1, metavar="TOKENS", help="Instead of notes.budget_tokens.")
    ] = None,
) -> None:
    """Print the few fresh code notes that help with a request, or nothing."""
    caller = here.caller()
    text = piped() if request == ["-"] else " ".join(request)
    answer = serving.orient(
        caller, text, budget=budget, session=agents.session_id(caller.env), via="command"
    )
    if answer.miss in MISSES and sys.stdout.isatty():
        warn(MISSES[answer.miss])
    show(answer, render(answer), keep="notes")


def piped() -> str:
    text = read_start(STDIN, MAX_TYPED_BYTES)
    if len(text) > MAX_TYPED_BYTES:
        raise Precondition(f"the request is larger than {MAX_TYPED_BYTES >> 20} MiB")
    return text
