"""Claude Code keeps hooks among its other settings, and gives each project a private file."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.wiring import Json, ServerList, Wiring
from jouet.places import Worktree


class Claude(Wiring):
    name = "claude"
    title = "Claude Code"
    program = "claude"
    instructions = "CLAUDE.md"
    file_name = "settings.json"
    private_file_name = "settings.local.json"
    switch = '"disableAllHooks": true'

    @property
    def folder(self) -> Path:
        return Path(self.env.get("CLAUDE_CONFIG_DIR") or super().folder).absolute()

    def servers(self, project: Path | None = None) -> ServerList:
        path = (self.folder if self.env.get("CLAUDE_CONFIG_DIR") else self.home) / ".claude.json"
        if not project:
            return ServerList(path, busy=True)
        # The scope that Claude Code calls local, which it files under the main worktree.
        worktree = Worktree.around(project)
        if worktree and worktree.common_dir.name == ".git":
            project = worktree.common_dir.parent
        return ServerList(path, ("projects", str(project.resolve()), "mcpServers"), busy=True)

    def server(self, command: str, *arguments: str) -> Json:
        return {"type": "stdio"} | super().server(command, *arguments)

    def switches(self, project: Path | None) -> list[Path]:
        if not project:
            return [self.file()]
        return [self.file(project), self.file(project).with_name(self.file_name), self.file()]

    def switched_off(self, settings: Json) -> bool | None:
        return settings.get("disableAllHooks")


WIRING = Claude
