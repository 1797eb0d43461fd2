"""The commands that opt a repository in and out."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from jouet.cli import here
from jouet.cli.output import show
from jouet.errors import Usage
from jouet.sync import opt_in
from jouet.text import printable

if TYPE_CHECKING:
    from jouet.sync.enabling import Route

Remote = Annotated[
    str | None, Option(metavar="NAME", help="Share code notes on this remote of the repository.")
]
With = Annotated[
    list[str] | None,
    Option("--with", metavar="COLLECTION...", help="Also share handoffs, receipts or wind there."),
]
# An option can't take a varying number of words, so those after the first arrive as arguments.
Further = Annotated[list[str] | None, Argument(hidden=True, metavar="COLLECTION")]
Id = Annotated[
    str | None, Option("--id", metavar="ID", help="Its name in the personal repository.")
]


def enable(remote: Remote = None, more: With = None, id: Id = None, rest: Further = None) -> None:
    """Let this repository's state travel, to your personal repository unless --remote is given."""
    from jouet.sync import enabling

    if rest and not more:
        raise Usage(f"unexpected argument {rest[0]}", hint="see `jouet sync enable --help`")
    if remote is None and more:
        raise Usage("--with needs --remote", hint="the personal repository gets every collection")
    if remote is not None and id is not None:
        raise Usage("--id is for the personal repository, so it doesn't go with --remote")
    checkout = here.checkout()
    if remote is None:
        enabling.to_personal(checkout, id)
    else:
        enabling.to_remote(checkout, remote, [*(more or ()), *(rest or ())])
    routes = enabling.routes(checkout)
    show({"routes": routes}, *map(describe, routes), "Run `jouet sync` to send it.")


def disable() -> None:
    """Stop this repository's state from travelling."""
    was_on = opt_in.remove(here.checkout().repository.common_dir)
    said = "This repository's state no longer syncs. What was sent stays on the remotes."
    show({"disabled": was_on}, said if was_on else "Sync was not enabled in this repository.")


def describe(route: "Route") -> str:
    what = ", ".join(route.collections) or "handoffs, notes and all other state"
    if not route.collections or "handoffs" in route.collections:
        what += ", with the uncommitted work that a handoff saves,"
    where = f"{route.url or 'nowhere yet'} ({route.remote}), under {route.namespace}/"
    return printable(f"This repository's {what} go to {where}.")
