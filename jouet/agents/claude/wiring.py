"""Claude Code keeps hooks among its other settings, and gives each project a private file."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from jouet.agents.wiring import Blocker, ServerList, Wiring
from jouet.base.documents import Json
from jouet.base.places import Worktree

MANAGED = Path(
    "/Library/Application Support/ClaudeCode" if sys.platform == "darwin" else "/etc/claude-code"
)
HOOKLESS_MODES = ("CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE")


class Claude(Wiring):
    name = "claude"
    title = "Claude Code"
    program = "claude"
    instructions = "CLAUDE.md"
    file_name = "settings.json"
    private_file_name = "settings.local.json"
    switch = '"disableAllHooks": true'
    other_causes = (
        "it runs no hook of yours with `--bare` or `--safe-mode`, if it rejects a settings file,"
        " or under a policy of your organization; `/hooks` there lists those that it has loaded"
    )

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

    def all_switches(self, project: Path | None) -> list[Path]:
        return [*_managed(), *self.switches(project)]

    def switched_off(self, settings: Json) -> bool | None:
        return settings.get("disableAllHooks")

    def blockers(self, folder: Path, read: Callable[[Path], Json]) -> Iterator[Blocker]:
        for key in ("allowManagedHooksOnly", "strictPluginOnlyCustomization"):
            path = next((path for path in _managed() if key in read(path)), None)
            value = path and read(path)[key]
            if path and (value is True or (isinstance(value, list) and "hooks" in value)):
                yield Blocker("switched_off", f"{path} bars your own hooks with {key}", path)
        for name in HOOKLESS_MODES:
            if str(self.env.get(name)).lower() in ("1", "true", "yes", "on"):
                yield Blocker("switched_off", f"{name} switches all hooks off", f"unset {name}")


def _managed() -> list[Path]:
    """An organization's settings, the file that has the last word first."""
    parts = sorted(MANAGED.glob("managed-settings.d/*.json"), reverse=True)
    return [*parts, MANAGED / "managed-settings.json"]


WIRING = Claude
