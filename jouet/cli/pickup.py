"""Implement `jouet pickup`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from jouet.base.errors import Usage
from jouet.cli import here
from jouet.cli.output import show, warn
from jouet.handoff import markdown
from jouet.handoff.markdown import render
from jouet.handoff.pickup import NoHandoff, pick_up


def pickup(
    file: Annotated[
        Path | None, Argument(metavar="[FILE]", help="A file that `jouet handoff -o` wrote.")
    ] = None,
    source: Annotated[
        str | None,
        Option("--from", metavar="ID|BRANCH|PATH", help="Another handoff of this repository."),
    ] = None,
    restore: Annotated[
        bool, Option("--restore", help="Bring back the commits and changes that it saved.")
    ] = False,
    new_branch: Annotated[
        str | None, Option(metavar="NAME", help="With --restore, restore onto this new branch.")
    ] = None,
) -> None:
    """Print the last handoff and what has drifted since. Exits 1 if anything has."""
    if file and source:
        raise Usage("give FILE or --from, not both")
    if new_branch is not None and not restore:
        raise Usage("--new-branch needs --restore")
    checkout = here.checkout(needs_settings=False)
    try:
        report = pick_up(checkout, file=file, source=source, restore=restore, new_branch=new_branch)
    except NoHandoff as error:
        from jouet.sync import saved_work

        error.hint = "; ".join(filter(None, (error.hint, saved_work.how_to_fetch(checkout))))
        raise
    warn(*report.warnings)
    text = render(report, checkout.now(), markdown.json_command(report.handoff, file))
    show(report, text, exit_code=0 if report.accurate else 1)
