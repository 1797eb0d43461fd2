"""Read the MCP servers in the settings of the agents that need probing."""

from __future__ import annotations

import hashlib
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from jouet import agents
from jouet.agents.settings import AgentSettings, Launch, ServerList
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.base.redact import REDACTED, redact_argv, redact_foreign_json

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


def _listed(settings: AgentSettings, listing: ServerList, project: Path | None) -> Iterator[Server]:
    from jouet.context.actions import toggle_setting

    agent, path = settings.name, listing.path
    try:
        entries = dig(toggle_setting.parse(files.read_text(path), path), *listing.keys)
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
