"""Where an agent keeps hooks and MCP servers, and in what form. Nothing here changes a file."""

from __future__ import annotations

import json
import re
import shutil
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, cast

from jouet.agents import NAMES, part
from jouet.agents.events import Kind
from jouet.base.documents import Json, Tables
from jouet.base.places import Places, Worktree

Env = Mapping[str, str]

# Any install's command, whether it runs the launcher, the command line or the client.
OURS = re.compile(rf"""\bjouet(?:['"]? hook|/hook/client\.py['"]?) (?:{"|".join(NAMES)}) \w""")

# The server needs these to find what the hooks and commands stored.
FOLDER_VARIABLES = (
    *(f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "STATE", "CACHE")),
    "XDG_RUNTIME_DIR",
)


class ServerList(NamedTuple):
    """Where an agent lists its MCP servers."""

    path: Path
    keys: tuple[str, ...] = ("mcpServers",)
    busy: bool = False
    """The agent keeps its own state there too, so the file is large, private and ever changing."""


class Hook(NamedTuple):
    """One row of an agent's `hooks.json`."""

    event: str
    kind: Kind
    timeout: int
    matcher: str | None = None


class Handler(NamedTuple):
    """One hook in a settings file, ours or not."""

    event: str
    at: tuple[str | int, ...]
    """The keys and indexes that lead to it."""
    fields: Json
    matcher: object = None

    @property
    def command(self) -> str:
        return str(self.fields.get("command", ""))

    @property
    def timeout(self) -> float:
        """In the agent's own unit, and 0 if it has none."""
        value = self.fields.get("timeout")
        return value if isinstance(value, int | float) and value > 0 else 0

    @property
    def ours(self) -> bool:
        return OURS.search(self.command) is not None


class Blocker(NamedTuple):
    """Something other than its usual switch that keeps an agent from running our hooks."""

    code: str
    message: str
    change: Path | str
    """The file to edit, or the command to run."""


class Trust(Protocol):
    """An agent's TOML record of the hooks and projects that its user has reviewed."""

    path: Path

    def granted(self, config: Json, file: Path, handlers: list[Handler]) -> Tables:
        """What is still needed for `handlers` to be trusted."""

    def carried(self, config: Json, file: Path, old: list[Handler], new: list[Handler]) -> Tables:
        """What keeps the record true when our hooks in `file` come, go or change."""

    def project(self, root: Path) -> tuple[tuple[str, ...], Json]:
        """The table that trusts a project, and its content."""

    def disabled(self, config: Json, file: Path, handlers: list[Handler]) -> list[Handler]:
        """Those of `handlers` that the user has switched off."""


class Wiring:
    """The layout that Claude Code began: each event has groups, and each group has handlers."""

    name: str
    title: str
    program: str
    """The command that starts a session."""
    editor: str | None = None
    """The command of an editor that has the agent inside it."""
    file_name: str
    private_file_name: str | None = None
    """A project's file that stays out of version control, if the agent reads one."""
    instructions = "AGENTS.md"
    """The file at the top of a project that the agent reads at the start."""
    allows_comments = False
    timeout_units = 1
    """How many of the units in which it takes a timeout make a second."""
    switch = ""
    """The setting that switches all hooks off, as the user would write it."""
    other_causes = "a flag or a policy of your organization may switch hooks off"
    """What else can stop hooks, which no file shows."""
    required: ClassVar[Json] = {}
    """Top-level fields without which the agent ignores the file."""

    def __init__(self, env: Env) -> None:
        self.env = env
        self.home = Places.of(env).home

    @property
    def folder(self) -> Path:
        return self.home / f".{self.name}"

    @property
    def programs(self) -> list[str]:
        return [self.program, self.editor] if self.editor else [self.program]

    @property
    def trust(self) -> Trust | None:
        return None

    def found(self) -> bool:
        path = self.env.get("PATH", "")
        return self.folder.is_dir() or any(shutil.which(name, path=path) for name in self.programs)

    def project(self, worktree: Worktree) -> Path:
        """The folder whose hooks the agent runs when it works in `worktree`."""
        return worktree.root

    def file(self, project: Path | None = None) -> Path:
        if project:
            return project / f".{self.name}" / (self.private_file_name or self.file_name)
        return self.folder / self.file_name

    def servers(self, project: Path | None = None) -> ServerList:
        return ServerList(self.file(project))

    def server(self, command: str, *arguments: str) -> Json:
        """An entry of that list. It approves no tool in advance."""
        return {"command": command, "args": list(arguments)}

    def hooks(self) -> list[Hook]:
        rows = json.loads((Path(__file__).parent / self.name / "hooks.json").read_bytes())
        return [Hook(event, **row) for event, row in rows.items()]

    def entry(self, hook: Hook, command: str) -> Json:
        """What goes in the list of `hook.event`."""
        handler = {"type": "command", "command": command, "timeout": hook.timeout}
        return ({"matcher": hook.matcher} if hook.matcher else {}) | {"hooks": [handler]}

    def handlers(self, settings: Json) -> list[Handler]:
        events = settings.get("hooks")
        return [
            handler
            for event, entries in (events.items() if isinstance(events, dict) else ())
            for index, entry in objects(entries)
            for handler in self.unpack(event, index, entry)
        ]

    def unpack(self, event: str, index: int, entry: Json) -> Iterator[Handler]:
        for place, fields in objects(entry.get("hooks")):
            at = ("hooks", event, index, "hooks", place)
            yield Handler(event, at, fields, entry.get("matcher"))

    def switches(self, project: Path | None) -> list[Path]:
        """The files that can switch hooks off, the one that has the last word first."""
        return [self.file(project), self.file()] if project else [self.file()]

    def all_switches(self, project: Path | None) -> list[Path]:
        """The same, among the files that an organization manages."""
        return self.switches(project)

    def switched_off(self, settings: Json) -> bool | None:
        """What one of those files says about all hooks, if anything."""
        return None

    def disabled(self, settings: Json, handlers: list[Handler]) -> list[Handler]:
        """Those of `handlers` that one of those files switches off by name."""
        return []

    def blockers(self, folder: Path, read: Callable[[Path], Json]) -> Iterator[Blocker]:
        """What else keeps a session in `folder` from running hooks. `read` parses a file."""
        return iter(())


def objects(items: object) -> list[tuple[int, Json]]:
    listed = items if isinstance(items, list) else []
    return [(index, item) for index, item in enumerate(listed) if isinstance(item, dict)]


def kinds() -> list[type[Wiring]]:
    return [part(name, "wiring").WIRING for name in NAMES]


def wiring(name: str, env: Env) -> Wiring:
    return cast(Wiring, part(name, "wiring").WIRING(env))
