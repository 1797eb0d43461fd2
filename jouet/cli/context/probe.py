"""Implement `jouet context probe`."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from typer import Option, echo

from jouet.base.errors import Precondition
from jouet.base.text import count, printable, unicode
from jouet.cli import here, output

COLUMNS = ("agent", "server", "tools", "characters", "counts from", "")
NONE = "Nothing to measure: no MCP server is set up in an agent that needs this."


def probe(yes: Annotated[bool, Option("--yes", "-y", help="Don't ask.")] = False) -> None:
    """Start MCP servers to measure their tool definitions, where transcripts lack them."""
    from jouet.context import probe_servers

    caller = here.caller()
    servers = probe_servers.configured(caller)
    if startable := [server for server in servers if server.launch]:
        for server in startable:
            line = f"{server.agent} {server.name}, from {unicode(server.file)}: {server.command}"
            echo(printable(line), err=True)
        if not output.confirm(f"Run {count(len(startable), 'command')}?", yes=yes):
            raise Precondition("no server was started", hint="`--yes` runs these commands")
    found = probe_servers.probe(caller, servers)
    rows = [
        (one.agent, one.name, one.tools, one.characters, _when(one.since), one.problem)
        for one in found
    ]
    measured = sum(not one.problem for one in found)
    output.show(
        {"servers": found},
        output.Table(COLUMNS, rows, NONE),
        exit_code=int(measured < len(startable)),
        keep="servers",
    )


def _when(moment: datetime | None) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}" if moment else ""
