"""`jouet context probe`: measure the MCP servers whose tools no transcript holds."""

from __future__ import annotations

from datetime import datetime
from typing import Annotated

from typer import Option, echo

from jouet.cli import here, output
from jouet.errors import Precondition
from jouet.text import count, printable, unicode

COLUMNS = ("agent", "server", "tools", "characters", "counts from", "")
NONE = "No agent whose transcripts leave out tool definitions has an MCP server."


def probe(yes: Annotated[bool, Option("--yes", "-y", help="Don't ask.")] = False) -> None:
    """Start MCP servers to measure their tool definitions, where transcripts lack them."""
    from jouet.context import probing

    caller = here.caller()
    servers = probing.configured(caller)
    if startable := [server for server in servers if server.launch]:
        for server in startable:
            line = f"{server.agent} {server.name}, from {unicode(server.file)}: {server.command}"
            echo(printable(line), err=True)
        if not output.confirm(f"Run {count(len(startable), 'command')}?", yes=yes):
            raise Precondition("no server was started", hint="`--yes` runs these commands")
    found = probing.probe(caller, servers)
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
