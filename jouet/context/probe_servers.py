"""Measure the tool definitions of MCP servers that transcripts leave out.

Only `probe` starts a server, and only a command calls it, after a yes.
"""

from __future__ import annotations

import hashlib
import os
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from jouet import agents
from jouet.agents.settings import AgentSettings, Launch, ServerList
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.base.records import Moment, Record
from jouet.base.redact import REDACTED, redact_argv, redact_foreign_json

TIME_LIMIT_SECONDS = 30
SHORTEST_SECRET = 8


@dataclass(frozen=True, slots=True)
class Server:
    agent: str
    name: str
    file: Path
    project: Path | None = None
    command: str = ""
    """Fit to show."""
    key: str = ""
    """It changes with the server's settings, but not with a secret among them."""
    launch: Launch | None = field(default=None, repr=False)
    problem: str = ""
    """Why there is no `launch`."""


def configured(caller: Caller) -> list[Server]:
    """The user's servers and this repository's, which win over those of the same name."""
    found = {}
    for agent in (each for each in agents.every() if each.needs_server_probe):
        settings = agent.settings(caller.env)
        project = settings.project(caller.worktree) if caller.worktree else None
        for listing in dict.fromkeys([settings.servers(), settings.servers(project)]):
            for server in _listed(settings, listing, project):
                found[agent.name, server.name] = server
    return list(found.values())


def read_settings(path: Path) -> Json:
    """An agent's settings file, in TOML or in JSON with comments."""
    from jouet.edits.json_text import JsonText

    if path.suffix == ".toml":
        return files.read_toml(path)
    text = files.read_text(path, files.MAX_STATE_BYTES, errors="replace")
    return dict(JsonText(text, path, comments=True).data) if text.strip() else {}


def _listed(settings: AgentSettings, listing: ServerList, project: Path | None) -> Iterator[Server]:
    agent, path = settings.name, listing.path
    try:
        entries = dig(read_settings(path), *listing.keys)
    except FileNotFoundError:
        return
    except (Precondition, OSError):
        # A parser's complaint may quote a secret.
        yield Server(agent, str(path), path, problem="the file can't be read")
        return
    for name, entry in entries.items() if isinstance(entries, dict) else ():
        if dig(entry, "command") is None:
            yield Server(agent, name, path, problem="it isn't started by a command")
            continue
        try:
            launch = settings.launch(entry, settings.env)
        except ValueError as error:
            yield Server(agent, name, path, problem=f"its settings are wrong: {error}")
        else:
            yield Server(agent, name, path, project, *_described(settings, entry), launch)


def _described(own: AgentSettings, entry: Json) -> tuple[str, str]:
    """Its command and its key, from the settings as written, with no variable filled in."""
    written = own.launch(entry, {})
    command = shlex.join(redact_argv(written.argv))
    for value in written.env.values():
        if len(value) >= SHORTEST_SECRET and not value.startswith(("/", "$")):
            command = command.replace(value, REDACTED)
    env = redact_foreign_json(written.env)
    settings = (command, env, written.cwd, written.only, written.without)
    return command, hashlib.sha256(ascii(settings).encode()).hexdigest()[:32]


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
            if server.launch is None:
                raise NoTools(server.problem)
            tools = definitions(caller, server.launch, server.project or caller.cwd, seconds)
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
