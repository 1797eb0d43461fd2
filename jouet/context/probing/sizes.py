"""The sizes that were measured, in the cache under the key of each server's settings."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from jouet import files
from jouet.caller import Caller
from jouet.context.probing.servers import Server, configured
from jouet.records import Record

TIME_LIMIT_SECONDS = 30


class Probed(Record, frozen=True):
    agent: str
    name: str
    tools: int | None = None
    characters: int | None = None
    problem: str = ""


def known(caller: Caller) -> dict[tuple[str, str], int]:
    """Characters by agent and name, for the servers whose settings are as they were probed."""
    sizes = {}
    if _folder(caller).is_dir():
        for server in configured(caller):
            with suppress(OSError, ValueError):
                sizes[server.agent, server.name] = int((_folder(caller) / server.key).read_bytes())
    return sizes


def probe(
    caller: Caller, servers: Sequence[Server], seconds: float = TIME_LIMIT_SECONDS
) -> list[Probed]:
    """Start each server, and keep the size of its tools. One that fails doesn't stop the rest."""
    from jouet.context.probing.asking import NoTools, definitions

    results = []
    for server in servers:
        try:
            tools = definitions(caller, server, seconds)
        except NoTools as error:
            results.append(Probed(server.agent, server.name, problem=error.message))
        else:
            characters = sum(tools)
            files.replace(_folder(caller) / server.key, b"%d" % characters)
            results.append(Probed(server.agent, server.name, len(tools), characters))
    return results


def _folder(caller: Caller) -> Path:
    return caller.places.cache / "probed"
