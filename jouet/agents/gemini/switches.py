"""Gemini CLI's switches are lists of names, in a project's settings or else in the user's."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.switches import Read, Switch, configured, members
from jouet.agents.wiring import Wiring
from jouet.base.documents import dig

CORE_TOOLS = frozenset(
    """run_shell_command read_file read_many_files write_file replace glob grep_search
    search_file_content list_directory activate_skill ask_user exit_plan_mode
    list_background_processes read_background_output""".split()  # noqa: SIM905
)
LISTS = {
    "server": ("mcp", "excluded"),
    "skill": ("skills", "disabled"),
    "tool": ("tools", "exclude"),
}


def switch(agent: Wiring, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
    if kind not in LISTS or (kind == "tool" and name in CORE_TOOLS):
        return None
    layers = [read(path) for path in agent.switches(project)]
    if configured(name, (off for layer in layers for off in members(dig(layer, *LISTS[kind])))):
        return None
    found: str | None = name
    if kind == "server":
        extensions = map(read, sorted(agent.folder.glob("extensions/*/gemini-extension.json")))
        lists = (members(file.get("mcpServers")) for file in (*layers, *extensions))
        found = configured(name, (server for servers in lists for server in servers))
        toggles = read(agent.folder / "mcp-server-enablement.json")
        if found and dig(toggles, found.lower(), "enabled") is False:
            return None
    return Switch(agent.file(project), LISTS[kind], found, listed=True) if found else None
