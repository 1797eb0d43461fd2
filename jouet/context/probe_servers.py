"""Measure the tool definitions of MCP servers that transcripts leave out.

Only `probe` starts a server, and only a command calls it, after a yes.
"""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.records import Moment, Record
from jouet.context.server_settings import Server, configured

TIME_LIMIT_SECONDS = 30


class Probed(Record, frozen=True):
    agent: str
    name: str
    tools: int | None = None
    characters: int | None = None
    problem: str = ""
    since: Moment | None = None
    """It is charged to the sessions that began since."""


class Known(NamedTuple):
    characters: int
    since: float
    """Settings don't say when a server was added, but it was there when they were last saved."""


def known(caller: Caller) -> dict[tuple[str, str], Known]:
    """By agent and name, for the servers whose settings are as they were probed."""
    sizes = {}
    if folder(caller).is_dir():
        for server in configured(caller):
            with suppress(OSError, ValueError):
                file = folder(caller) / server.key
                sizes[server.agent, server.name] = Known(int(file.read_bytes()), _mtime(file))
    return sizes


def probe(
    caller: Caller, servers: Sequence[Server], seconds: float = TIME_LIMIT_SECONDS
) -> list[Probed]:
    """Start each server, and keep the size of its tools. One that fails doesn't stop the rest."""
    from jouet.context.list_server_tools import NoTools, definitions

    results = []
    for server in servers:
        try:
            tools = definitions(caller, server, seconds)
        except NoTools as error:
            results.append(Probed(server.agent, server.name, problem=error.message))
        else:
            since = _keep(folder(caller) / server.key, sum(tools), _mtime(server.file))
            results.append(Probed(server.agent, server.name, len(tools), sum(tools), since=since))
    return results


def folder(caller: Caller) -> Path:
    return caller.places.cache / "probed"


def _keep(file: Path, characters: int, since: float) -> datetime:
    """The file is dated from the earliest that its server is known to have been there."""
    with suppress(FileNotFoundError):
        since = min(since, _mtime(file))
    files.replace(file, b"%d" % characters)
    os.utime(file, (since, since))
    return datetime.fromtimestamp(since, UTC)


def _mtime(file: Path) -> float:
    return file.stat().st_mtime


__all__ = ["Probed", "Server", "configured", "folder", "known", "probe"]
