"""`jouet notes distill`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument

from jouet.cli import here, queued
from jouet.learning.distill import queue_named

Transcript = Annotated[
    str, Argument(metavar="TRANSCRIPT", help="A transcript's path, or a session's id or its start.")
]


def distill(transcript: Transcript, prompt: queued.PromptFlag = False) -> None:
    """Turn one session into notes about this repository, however quiet it was."""
    checkout = here.checkout()
    item = queue_named(checkout, transcript)
    lines = [] if item else ["Nothing in that session is left to distill."]
    queued.finish(checkout.caller, [item] if item else [], prompt=prompt, lines=lines)
