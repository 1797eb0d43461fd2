"""Gemini CLI keeps hooks among its other settings, and runs none in a folder it doesn't trust."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from jouet.agents.wiring import Blocker, Handler, Wiring
from jouet.base.documents import Json, dig
from jouet.base.places import Worktree

SYSTEM = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
DISTRUSTING = {"GEMINI_RESTRICTED_MODE": "true", TRUST_VARIABLE: "false"}


class Gemini(Wiring):
    name = "gemini"
    title = "Gemini CLI"
    program = "gemini"
    instructions = "GEMINI.md"
    file_name = "settings.json"
    allows_comments = True
    timeout_units = 1000
    switch = '"enabled": false under "hooksConfig"'
    other_causes = "it runs no hook in a folder that it or your editor doesn't trust"

    @property
    def folder(self) -> Path:
        # The variable stands for the home folder, not for Gemini's own.
        return Path(self.env.get("GEMINI_CLI_HOME") or self.home).absolute() / ".gemini"

    def all_switches(self, project: Path | None) -> list[Path]:
        system = Path(self.env.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or f"{SYSTEM}/settings.json")
        usual = system.with_name("system-defaults.json")
        defaults = Path(self.env.get("GEMINI_CLI_SYSTEM_DEFAULTS_PATH") or usual)
        return [system, *self.switches(project), defaults]

    def switched_off(self, settings: Json) -> bool | None:
        on = dig(settings, "hooksConfig", "enabled")
        return None if on is None else not on

    def disabled(self, settings: Json, handlers: list[Handler]) -> list[Handler]:
        names = dig(settings, "hooksConfig", "disabled")
        return [one for one in handlers if isinstance(names, list) and one.command in names]

    def blockers(self, folder: Path, read: Callable[[Path], Json]) -> Iterator[Blocker]:
        for name, value in DISTRUSTING.items():
            if self.env.get(name) == value:
                message = f"{name}={value} makes it trust no folder, and so run no hook"
                yield Blocker("untrusted_project", message, f"unset {name}")
                return
        layers = map(read, self.all_switches(None))
        said = (dig(layer, "security", "folderTrust", "enabled") for layer in layers)
        asks = next((value for value in said if value is not None), True)
        if not asks or self.env.get(TRUST_VARIABLE) == "true":
            return
        usual = self.folder / "trustedFolders.json"
        record = Path(self.env.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or usual)
        rules = read(record)
        level = _trust_level(rules, folder.resolve())
        # It asks about a new folder before a session starts there, so that is worth a word only in
        # a repository, and to someone who has answered the question before.
        if level == "DO_NOT_TRUST" or (level is None and rules and Worktree.around(folder)):
            message = (
                f"it doesn't trust {folder}, and so runs no hook there;"
                " start it there and trust the folder, with `/permissions` if it doesn't ask"
            )
            yield Blocker("untrusted_project", message, self.program)


def _trust_level(rules: Json, folder: Path) -> object:
    """Of the rules that cover the folder, the one with the longest path decides."""
    for path in sorted(rules, key=len, reverse=True):
        top = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if folder.is_relative_to(top.resolve()):
            return rules[path]
    return None


WIRING = Gemini
