"""Implement `jouet mcp`."""

from jouet.base.caller import Caller


def mcp() -> None:
    """Serve notes, handoffs and the work queue on standard input and output, for an agent."""
    from jouet.mcp.handshake import Connection

    # Settings that are wrong are each call's error, where the agent sees it.
    caller, connection = Caller.this_process().serve(), Connection()
    if connection.answer_until_the_sdk_is_needed():
        from jouet.cli.failures import classify
        from jouet.mcp.server import serve

        serve(caller, classify, connection)
