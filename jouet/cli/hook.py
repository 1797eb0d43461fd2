"""Implement `jouet hook`."""

from typing import Annotated

from typer import Argument

from jouet.agents import names
from jouet.hook import client, git


def hook(
    agent: Annotated[str, Argument(help=f"{', '.join(names())} or git.")],
    event: Annotated[
        str,
        Argument(
            help="session-start, prompt, pre-tool, post-tool, tool-failure, pre-compact, stop, "
            "session-end, or the agent's own name for one. For git: post-checkout, post-commit, "
            "post-merge, post-rewrite or pre-push."
        ),
    ],
    args: Annotated[
        list[str] | None, Argument(metavar="[ARGS]...", help="What git passed to its hook.")
    ] = None,
) -> None:
    """Answer a hook of an agent or of git, with its standard input. It always exits 0."""
    # `__main__` goes straight to the client. This is here for help and completion.
    if agent == "git":
        git.main([event, *(args or [])])
    client.main([agent, event])
