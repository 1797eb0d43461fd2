"""Implement `jouet pr`."""

from typing import Annotated

from typer import Argument, Option

from jouet.cli import here, output
from jouet.github import markdown, status, threads

app = output.group()

Which = Annotated[
    str | None,
    Argument(metavar="[PR]", help="A number, URL, OWNER/NAME#NUMBER or branch. Default: this one."),
]


@app.callback()
def pr() -> None:
    """Show what a pull request needs."""


@app.command("status")
def show_status(which: Which = None) -> None:
    """Show what stands between a pull request and its merge."""
    found = status.find(here.checkout(), which)
    output.show(found, markdown.status(found))


@app.command("threads")
def show_threads(
    which: Which = None,
    resolved_too: Annotated[bool, Option("--all", help="Show resolved threads too.")] = False,
) -> None:
    """Show the unresolved review threads of a pull request."""
    found = threads.find(here.checkout(), which, resolved_too=resolved_too)
    output.show(found, markdown.threads(found, resolved_too=resolved_too))
