"""Implement `jouet mcp`."""

from jouet.base.caller import Caller
from jouet.cli.failures import classify


def mcp() -> None:
    """Serve notes, handoffs and the work queue on standard input and output, for an agent."""
    from jouet.mcp.server import serve

    # Settings that are wrong are each call's error, where the agent sees it.
    serve(Caller.this_process().serve(), classify)
