"""`jouet sync resolve`."""

from __future__ import annotations

from typing import Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.errors import Usage


def resolve(
    file: Annotated[
        str | None, Argument(metavar="[FILE]", help="A file in conflict. Without it, list them.")
    ] = None,
    ours: Annotated[bool, Option("--ours", help="Keep this machine's version.")] = False,
    theirs: Annotated[bool, Option("--theirs", help="Take the remote's version.")] = False,
    edited: Annotated[bool, Option("--edited", help="Use the file or draft you edited.")] = False,
) -> None:
    """List the files that are in conflict, or settle one."""
    from jouet.sync import conflicts

    if ours + theirs + edited > 1:
        raise Usage("give only one of --ours, --theirs and --edited")
    if ours or theirs or edited:
        choice: conflicts.Choice = "ours" if ours else "theirs" if theirs else "edited"
        path = conflicts.resolve(here.caller(), file, choice)
        show({"path": path, "choice": choice}, f"Settled {path}. `jouet sync` shares it.")
    found = conflicts.describe(here.caller(), file)
    parts = [f"# {each.path}: {each.why}\n{each.diff}\nDraft: {each.draft}\n" for each in found]
    advice = "Settle each with `jouet sync resolve FILE` and --ours, --theirs or --edited."
    show({"conflicts": found}, *parts, advice if found else "No file is in conflict.")
