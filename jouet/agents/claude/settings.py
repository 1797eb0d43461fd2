"""Describe the files in which Claude Code keeps its settings and its memories.

A switch goes in a project's private settings, or else in the user's. It never goes in
`~/.claude.json`, which Claude Code rewrites all the time, so that an edit could be lost.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from jouet.agents.settings import (
    AgentSettings,
    Blocker,
    Read,
    ServerList,
    Switch,
    configured,
    has_our_hooks,
    members,
)
from jouet.base.documents import Json, dig
from jouet.base.errors import Precondition
from jouet.base.places import Places, Worktree

MANAGED = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
HOOKLESS_MODES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")
MEMORY_INDEX = "MEMORY.md"
TRANSCRIPTS_TRIED = 5

# Without ToolSearch, every deferred definition would go into every prompt.
CORE_TOOLS = frozenset(
    """Bash BashOutput KillBash KillShell PowerShell Read Write Edit MultiEdit Glob Grep LS Skill
    AskUserQuestion ToolSearch ExitPlanMode TaskOutput TaskStop""".split()  # noqa: SIM905
)
# Servers that come with the user's account or with a plugin, and so stand in no list of servers.
UNLISTED = ("claude_ai_", "claude.ai ", "plugin_", "plugin:")
ONLY_TOOLS = "only its tools go; `/mcp` in Claude Code also stops its instructions"
DENY = ("permissions", "deny")


class ClaudeSettings(AgentSettings):
    def project(self, worktree: Worktree) -> Path:
        """It reads a linked worktree's own private settings too, where 0.2.0 put our hooks."""
        has_own = has_our_hooks(self.file(worktree.root))
        return worktree.root if has_own else super().project(worktree)

    def servers(self, project: Path | None = None) -> ServerList:
        is_moved = self.env.get(self.about.folder_variable)
        path = (self.folder if is_moved else Places.of(self.env).home) / ".claude.json"
        if not project:
            return ServerList(path, ("mcpServers",), busy=True)
        # The scope that Claude Code calls local, which it files under the main worktree.
        worktree = Worktree.around(project)
        if worktree and worktree.common_dir.name == ".git":
            project = worktree.common_dir.parent
        return ServerList(path, ("projects", str(project.resolve()), "mcpServers"), busy=True)

    def switches(self, project: Path | None) -> list[Path]:
        if not project:
            return [self.file()]
        private = self.file(project)
        return [private, private.with_name(self.about.hooks_file), self.file()]

    def all_switches(self, project: Path | None) -> list[Path]:
        return [*_managed(), *self.switches(project)]

    def switched_off(self, settings: Json) -> bool | None:
        return settings.get("disableAllHooks")

    def blockers(self, folder: Path, read: Read) -> Iterator[Blocker]:
        for key in ("allowManagedHooksOnly", "strictPluginOnlyCustomization"):
            path = next((path for path in _managed() if key in read(path)), None)
            value = path and read(path)[key]
            if path and (value is True or (isinstance(value, list) and "hooks" in value)):
                yield Blocker("switched_off", f"{path} bars your own hooks with {key}", path)
        for name in HOOKLESS_MODES:
            if str(self.env.get(name)).lower() in ("1", "true", "yes", "on"):
                yield Blocker("switched_off", f"{name} switches all hooks off", f"unset {name}")

    def switch(self, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
        return SWITCHES[kind](Layers(self, project, read), name) if kind in SWITCHES else None

    def memory_files(self) -> Iterator[tuple[Path, Path | None]]:
        yield from super().memory_files()
        for note in self.folder.glob("projects/*/memory/*.md"):
            if note.name != MEMORY_INDEX:
                yield note, note.parent.parent

    def memory_project(self, folder: Path) -> Path | None:
        """The folder's name alone can't tell `a/b` from `a-b`."""
        visited = list(_session_directories(folder))
        around = (path for cwd in visited for path in (cwd, *cwd.parents))
        named = next((path for path in around if _flat(str(path)) == folder.name), None)
        # A very long name is cut and given a hash, so only a transcript can place it.
        return named or next(_spelled(Path("/"), folder.name), None) or next(iter(visited), None)


def _managed() -> list[Path]:
    """An organization's settings, the file that has the last word first."""
    parts = sorted(MANAGED.glob("managed-settings.d/*.json"), reverse=True)
    return [*parts, MANAGED / "managed-settings.json"]


class Layers:
    """The settings that hold in one project, the file that has the last word first."""

    def __init__(self, agent: AgentSettings, project: Path | None, read: Read) -> None:
        self.agent, self.project, self.read = agent, project, read
        self.path = agent.file(project)
        self.files = [read(path) for path in agent.switches(project)]

    def all(self, *keys: str) -> list[Any]:
        return [item for file in self.files for item in members(dig(file, *keys))]

    def last_word(self, *keys: str) -> Any:
        return next((said for file in self.files if (said := dig(file, *keys)) is not None), None)


def _tool(layers: Layers, name: str) -> Switch | None:
    if name in CORE_TOOLS or name in layers.all(*DENY):
        return None
    return Switch(layers.path, DENY, name, listed=True)


def _skill(layers: Layers, name: str) -> Switch | None:
    # An override has no effect on a plugin's skill, which goes with its plugin.
    if ":" in name or layers.last_word("skillOverrides", name) in ("off", "user-invocable-only"):
        return None
    return Switch(layers.path, ("skillOverrides", name), "off")


def _plugin(layers: Layers, name: str) -> Switch | None:
    for plugin in map(str, layers.all("enabledPlugins")):
        named = configured(name, (plugin, plugin.partition("@")[0]))
        if named and layers.last_word("enabledPlugins", plugin):
            return Switch(layers.path, ("enabledPlugins", plugin), False)
    return None


def _server(layers: Layers, name: str) -> Switch | None:
    place = layers.agent.servers(layers.project)
    state = layers.read(place.path)
    here = dig(state, *place.keys[:-1])
    shared = layers.read(layers.project / ".mcp.json") if layers.project else {}
    lists = (members(dig(file, "mcpServers")) for file in (state, here, shared))
    found = configured(name, (server for servers in lists for server in servers))
    off = [
        *members(dig(here, "disabledMcpServers")),
        *members(dig(here, "disabledMcpjsonServers")),
        *layers.all("disabledMcpjsonServers"),
        *(dig(entry, "serverName") for entry in layers.all("deniedMcpServers")),
    ]
    rule = "mcp__" + re.sub(r"[^\w-]", "_", name)
    if configured(name, off) or any(one in layers.all(*DENY) for one in (rule, f"{rule}__*")):
        return None
    if found:
        # Denying its tools would leave the server running, and its instructions in the prompt.
        return Switch(layers.path, ("deniedMcpServers",), {"serverName": found}, listed=True)
    if name.startswith(UNLISTED):
        return Switch(layers.path, DENY, rule, listed=True, warning=ONLY_TOOLS)
    return None


SWITCHES: dict[str, Callable[[Layers, str], Switch | None]] = {
    "tool": _tool,
    "skill": _skill,
    "plugin": _plugin,
    "server": _server,
}


def _flat(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "-", name)


def _session_directories(folder: Path) -> Iterator[Path]:
    from jouet.agents.claude.transcript import header
    from jouet.agents.json_lines import Lines

    for transcript in islice(folder.glob("*.jsonl"), TRANSCRIPTS_TRIED):
        with suppress(Precondition):
            if (found := header(Lines(transcript))) and found.cwd:
                yield Path(found.cwd)


def _spelled(parent: Path, rest: str) -> Iterator[Path]:
    """The directories below `parent` whose path from there flattens to `rest`."""
    if not rest:
        yield parent
        return
    with suppress(OSError):
        for child in sorted(parent.iterdir()):
            step = _flat(f"/{child.name}")
            if f"{rest}-".startswith(f"{step}-") and child.is_dir():
                yield from _spelled(child, rest.removeprefix(step))
