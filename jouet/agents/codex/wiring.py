"""Codex keeps hooks in a file of their own, and runs only those that `config.toml` trusts."""

from __future__ import annotations

from pathlib import Path

from jouet.agents.codex.trust import CodexTrust
from jouet.agents.wiring import Json, Wiring, dig
from jouet.places import Worktree


class Codex(Wiring):
    name = "codex"
    title = "Codex"
    programs = ("codex",)
    file_name = "hooks.json"
    switch = "hooks = false under [features]"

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

    def switches(self, project: Path | None) -> list[Path]:
        return [file.with_name("config.toml") for file in super().switches(project)]

    def switched_off(self, settings: Json) -> bool | None:
        on = dig(settings, "features", "hooks")
        return None if on is None else not on


WIRING = Codex
