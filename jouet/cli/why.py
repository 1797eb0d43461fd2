"""Implement `jouet why`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument

from jouet.cli import here
from jouet.cli.output import progress, show
from jouet.cli.recall import catch_up_later
from jouet.cli.session_options import Everywhere
from jouet.why import answer

Subject = Annotated[
    str,
    Argument(
        metavar="FILE[:LINE]|COMMIT", help="A file or a commit. LINE may be 8-10, or a symbol."
    ),
]


def why(subject: Subject, everywhere: Everywhere = False) -> None:
    """Show the turn that wrote a line, a file or a commit, and how sure that is."""
    caller = here.caller()
    found = answer.why(caller, subject, everywhere=everywhere, progress=progress)
    catch_up_later(caller)
    show(found, answer.text(found), keep="authors")
