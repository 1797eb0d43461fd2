from typing import Annotated

from typer import Argument

from jouet.hook import client


def hook(
    agent: Annotated[str, Argument(help="claude, codex, gemini or cursor.")],
    event: Annotated[
        str,
        Argument(
            help="session-start, prompt, pre-tool, post-tool, tool-failure, pre-compact, stop, "
            "session-end, or the agent's own name for one."
        ),
    ],
) -> None:
    """Answer an agent's hook, whose payload is on standard input. It always exits 0."""
    # `__main__` goes straight to the client. This is here for help and completion.
    client.main([agent, event])
