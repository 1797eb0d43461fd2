"""Describe the files in which an agent keeps hooks, MCP servers and memories.

Nothing here changes a file. An agent whose description says too little has a subclass.
"""

from __future__ import annotations

import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Protocol, TypedDict, TypeVar

from jouet.agents.description import Description, Env, Hook, described
from jouet.base.documents import Json, Tables, dig
from jouet.base.errors import Precondition
from jouet.base.files import read_bytes
from jouet.base.places import Worktree

T = TypeVar("T")

Read = Callable[[Path], Json]
"""A function that parses a settings file. A missing one is empty."""

ANY_AGENT = "|".join(described())
# Any install's command, whether it runs the launcher, the command line or the client.
OURS = re.compile(rf"""\bjouet(?:['"]? hook|/hook/client\.py['"]?) (?:{ANY_AGENT}) \w""")


class ServerList(NamedTuple):
    """Where an agent lists its MCP servers."""

    path: Path
    keys: tuple[str, ...]
    busy: bool = False
    """The agent keeps its own state there too, so the file is large, private and ever changing."""


class HasCommand(TypedDict):
    command: str


class ServerEntry(HasCommand, total=False):
    args: list[str]
    env: dict[str, str]
    cwd: str | None


class Launch(NamedTuple):
    """How an agent starts an MCP server."""

    argv: list[str]
    env: dict[str, str]
    """What the server gets beyond the usual few, such as HOME and PATH."""
    cwd: str | None
    only: list[str] | None = None
    """The tools that the agent takes from it. None is all."""
    without: Sequence[str] = ()
    added: int = 0
    """Characters that the agent adds to the definition of each tool."""


class Switch(NamedTuple):
    """A setting that takes one part out of the context."""

    path: Path
    keys: tuple[str, ...]
    value: Any
    listed: bool = False
    """The setting is a list, and `value` joins it."""
    warning: str = ""


class Handler(NamedTuple):
    """One hook in a settings file, ours or not."""

    event: str
    at: tuple[str | int, ...]
    """The keys and indexes that lead to it."""
    fields: Json
    matcher: object = None

    @property
    def command(self) -> str:
        return str(self.fields.get("command") or dig(self.fields, "action", "command") or "")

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


class AgentSettings:
    """One agent's files, for the user whose environment this is."""

    def __init__(self, about: Description, env: Env) -> None:
        self.about = about
        self.name, self.title = about.name, about.title
        self.env = env
        self.folder = about.folder(env)

    @property
    def trust(self) -> Trust | None:
        return None

    def found(self) -> bool:
        path = self.env.get("PATH", "")
        programs = self.about.programs
        return self.folder.is_dir() or any(shutil.which(name, path=path) for name in programs)

    def project(self, worktree: Worktree) -> Path:
        """The folder whose hooks the agent runs when it works in `worktree`."""
        main = worktree.common_dir
        shares = self.about.shares_project_hooks and main.name == ".git"
        return main.parent if shares else worktree.root

    def lacking_folder(self, worktree: Worktree) -> Path | None:
        """Return a folder that must exist before the project's hooks run in `worktree`."""
        return None

    def file(self, project: Path | None = None) -> Path:
        """Return the file that has the user's hooks, or a project's."""
        private = self.about.private_hooks_file if project else None
        return self.path(private or self.about.hooks_file, project)

    def path(self, name: str, project: Path | None = None) -> Path:
        """Return the place of a file that the description names."""
        about = self.about
        if name.startswith("~/"):
            return project / name[2:] if project else about.in_home(name[2:], self.env)
        if project:
            return project / (about.project_folder or about.folder_name) / name
        return self.folder / name

    def hidden_files(self, project: Path | None = None) -> list[Path]:
        """List the files that may have our hooks, but in which the agent no longer looks."""
        return []

    def hook_files(self, project: Path | None = None) -> list[Path]:
        """List the files that may have those hooks, the usual one first. All belong in one."""
        return [self.file(project)]

    def servers(self, project: Path | None = None) -> ServerList:
        about = self.about
        name = (about.project_servers_file if project else None) or about.servers_file
        path = self.path(name, project) if name else self.file(project)
        return ServerList(path, (about.servers_key,))

    def server(self, command: str, *arguments: str) -> Json:
        """An entry of that list. It approves no tool in advance."""
        about = self.about
        if about.server_command_is_list:
            return {**about.server, about.server_command_field: [command, *arguments]}
        return {**about.server, about.server_command_field: command, "args": list(arguments)}

    def launch(self, fields: Json, env: Env) -> Launch:
        """Read an entry of that list as the agent would. A wrong one raises `ValueError`."""
        entry = checked(fields, ServerEntry)
        argv = [entry["command"], *entry.get("args", ())]
        return Launch(argv, entry.get("env", {}), entry.get("cwd"))

    def entry(self, hook: Hook, command: str) -> Json:
        """What goes in the list of `hook.event`."""
        values = {"$command": command, "$timeout": hook.timeout, "$event": hook.event}
        handler = _filled_in(self.about.hook_entry, values)
        matcher: Json = {"matcher": hook.matcher} if hook.matcher else {}
        if self.about.groups_hooks:
            return matcher | {"hooks": [{"type": "command"} | handler]}
        return handler | matcher

    def list_keys(self, event: str, file: Path) -> tuple[str, ...]:
        """Return the keys that lead to the list in which a hook for `event` belongs."""
        return ("hooks",) if self.about.event_field else ("hooks", event)

    def handlers(self, settings: Json) -> list[Handler]:
        events = settings.get("hooks")
        if named_in := self.about.event_field:
            return [
                Handler(str(entry.get(named_in)), ("hooks", index), entry, entry.get("matcher"))
                for index, entry in objects(events)
            ]
        return [
            handler
            for event, entries in (events.items() if isinstance(events, dict) else ())
            for index, entry in objects(entries)
            for handler in self.unpack(event, index, entry)
        ]

    def unpack(self, event: str, index: int, entry: Json) -> Iterator[Handler]:
        if not self.about.groups_hooks:
            yield Handler(event, ("hooks", event, index), entry, entry.get("matcher"))
            return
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

    def blockers(self, folder: Path, read: Read) -> Iterator[Blocker]:
        """What else keeps a session in `folder` from running hooks."""
        return iter(())

    def switch(self, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
        """Return the setting that takes a part out of the context, in `project` or everywhere.

        None if the part is off or gone already, or if the agent can't do without it. `name` is
        spelled as in transcripts.
        """
        return None

    def memory_files(self) -> Iterator[tuple[Path, Path | None]]:
        """List where memories may be, each with the agent's folder for its project, if any."""
        return ((self.folder / name, None) for name in self.about.memory_files)

    def memory_project(self, folder: Path) -> Path | None:
        """Return the directory that such a folder stands for, if that can be told."""
        return None


def has_our_hooks(path: Path) -> bool:
    """Tell without parsing the file, which is quick enough for a hook."""
    try:
        text = read_bytes(path) or b""
    except (OSError, Precondition):
        return False
    return OURS.search(text.decode(errors="replace")) is not None


def checked(fields: Json, shape: type[T]) -> T:
    import msgspec  # Hooks load this module, and never come here.

    return msgspec.convert(fields, shape)


def objects(items: object) -> list[tuple[int, Json]]:
    listed = items if isinstance(items, list) else []
    return [(index, item) for index, item in enumerate(listed) if isinstance(item, dict)]


def members(value: object) -> list[Any]:
    """A list's items or a table's keys. A setting of any other type has none."""
    return list(value) if isinstance(value, list | dict) else []


def configured(name: str, names: Iterable[object]) -> str | None:
    """The user's spelling of `name`, whose punctuation the agent has turned into underscores."""
    alike = [str(one) for one in names if _plain(str(one)) == _plain(name)]
    return name if name in alike else next(iter(alike), None)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "_", name)


def _filled_in(template: Mapping[str, Any], values: Json) -> Json:
    def fill(value: object) -> object:
        if isinstance(value, dict):
            return _filled_in(value, values)
        return values.get(value, value) if isinstance(value, str) else value

    return {key: fill(value) for key, value in template.items()}
