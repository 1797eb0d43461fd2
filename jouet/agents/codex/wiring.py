"""Codex keeps hooks in a file of their own, and runs only those that `config.toml` trusts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

from jouet.agents.codex.trust import CodexTrust
from jouet.agents.wiring import FOLDER_VARIABLES, Blocker, Json, ServerList, Wiring, dig
from jouet.places import Worktree

SYSTEM = Path("/etc/codex")


class Codex(Wiring):
    name = "codex"
    title = "Codex"
    program = "codex"
    file_name = "hooks.json"
    switch = "hooks = false under [features]"
    other_causes = (
        "a profile, `--disable hooks` or a policy of your organization may switch hooks off;"
        " `/hooks` there lists those that it runs"
    )

    @property
    def folder(self) -> Path:
        # Trust is filed under the path as Codex spells it, and it resolves only this variable.
        chosen = self.env.get("CODEX_HOME")
        return Path(chosen).resolve() if chosen else super().folder

    @property
    def trust(self) -> CodexTrust:
        return CodexTrust(self.folder / "config.toml")

    def project(self, worktree: Worktree) -> Path:
        # A linked worktree gets its hooks and its trust from the main one.
        main = worktree.common_dir
        return main.parent if main.name == ".git" else worktree.root

    def servers(self, project: Path | None = None) -> ServerList:
        return ServerList(self.file(project).with_name("config.toml"), ("mcp_servers",))

    def server(self, command: str, *arguments: str) -> Json:
        # Beyond a few such as HOME and PATH, Codex passes on only the variables that are named.
        return super().server(command, *arguments) | {"env_vars": [*FOLDER_VARIABLES, "CODEX_HOME"]}

    def switches(self, project: Path | None) -> list[Path]:
        return [file.with_name("config.toml") for file in super().switches(project)]

    def all_switches(self, project: Path | None) -> list[Path]:
        enforced = SYSTEM / "requirements.toml", SYSTEM / "managed_config.toml"
        return [*enforced, *self.switches(project), SYSTEM / "config.toml"]

    def switched_off(self, settings: Json) -> bool | None:
        said = (dig(settings, "features", name) for name in ("hooks", "codex_hooks"))
        return next((not on for on in said if on is not None), None)

    def blockers(self, folder: Path, read: Callable[[Path], Json]) -> Iterator[Blocker]:
        path, key = SYSTEM / "requirements.toml", "allow_managed_hooks_only"
        if read(path).get(key) is True:
            yield Blocker("switched_off", f"{path} bars your own hooks with {key}", path)


WIRING = Codex
