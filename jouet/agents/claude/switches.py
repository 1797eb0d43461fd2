"""Claude Code's switches go in a project's private settings, or else in the user's.

`~/.claude.json` is only read. Claude Code rewrites it all the time, so an edit could be lost, or
lose one of Claude Code's own.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jouet.agents.switches import Read, Switch, configured, members
from jouet.agents.wiring import Wiring
from jouet.base.documents import dig

# Without ToolSearch, every deferred definition would go into every prompt.
CORE_TOOLS = frozenset(
    """Bash BashOutput KillBash KillShell PowerShell Read Write Edit MultiEdit Glob Grep LS Skill
    AskUserQuestion ToolSearch ExitPlanMode TaskOutput TaskStop""".split()  # noqa: SIM905
)
# Servers that come with the user's account or with a plugin, and so stand in no list of servers.
UNLISTED = ("claude_ai_", "claude.ai ", "plugin_", "plugin:")
ONLY_TOOLS = "only its tools go; `/mcp` in Claude Code also stops its instructions"
DENY = ("permissions", "deny")


class Layers:
    """The settings that hold in one project, the file that has the last word first."""

    def __init__(self, agent: Wiring, project: Path | None, read: Read) -> None:
        self.agent, self.project, self.read = agent, project, read
        self.path = agent.file(project)
        self.files = [read(path) for path in agent.switches(project)]

    def all(self, *keys: str) -> list[Any]:
        return [item for file in self.files for item in members(dig(file, *keys))]

    def last_word(self, *keys: str) -> Any:
        return next((said for file in self.files if (said := dig(file, *keys)) is not None), None)


def switch(agent: Wiring, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
    return KINDS[kind](Layers(agent, project, read), name) if kind in KINDS else None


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


KINDS: dict[str, Callable[[Layers, str], Switch | None]] = {
    "tool": _tool,
    "skill": _skill,
    "plugin": _plugin,
    "server": _server,
}
