"""Implement `jouet notes touched`."""

from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.notes.learning.touched import render, touched_notes


def touched(
    range: Annotated[
        str | None,
        Argument(
            help="A..B, A...B, or a commit to compare with the worktree."
            " By default, all since this branch left the default one."
        ),
    ] = None,
    strict: Annotated[bool, Option("--strict", help="Exit 1 if a fixed one is touched.")] = False,
) -> None:
    """List the behaviors and rules that rest on code which a change alters."""
    report = touched_notes(here.checkout(), range)
    warn(*report.damaged)
    failed = strict and any(note.fixed for note in report.notes)
    show(report, render(report), exit_code=int(failed), keep="notes")
