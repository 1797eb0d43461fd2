"""Describe Gemini CLI's settings. It runs no hook in a folder that it doesn't trust."""

from __future__ import annotations

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from jouet.agents.description import Env
from jouet.agents.settings import (
    AgentSettings,
    Blocker,
    Handler,
    Launch,
    Read,
    ServerEntry,
    Switch,
    checked,
    configured,
    members,
)
from jouet.base.documents import Json, dig
from jouet.base.places import Worktree

SYSTEM = "/Library/Application Support/GeminiCli" if sys.platform == "darwin" else "/etc/gemini-cli"
TRUST_VARIABLE = "GEMINI_CLI_TRUST_WORKSPACE"
DISTRUSTING = {"GEMINI_RESTRICTED_MODE": "true", TRUST_VARIABLE: "false"}

VARIABLE = re.compile(r"\$(\w+)|\$\{(\w+)(?::-([^}]*))?\}")
# Each tool gets a prefix, and a parameter `wait_for_previous` with a long description.
ADDED = 290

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


class GeminiServer(ServerEntry, total=False):
    includeTools: list[str] | None
    excludeTools: list[str]


class GeminiSettings(AgentSettings):
    def launch(self, fields: Json, env: Env) -> Launch:
        """Gemini CLI fills in `$NAME` and `${NAME}` anywhere in an entry."""
        entry, plain = checked(fields, GeminiServer), super().launch(fields, env)
        included = entry.get("includeTools")
        return Launch(
            argv=[_filled(word, env) for word in plain.argv],
            env={name: _filled(text, env, drop_unset=True) for name, text in plain.env.items()},
            cwd=plain.cwd and _filled(plain.cwd, env),
            # A tool may be included as `name(arguments)`.
            only=included and [tool.partition("(")[0] for tool in included],
            without=entry.get("excludeTools", []),
            added=ADDED,
        )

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

    def blockers(self, folder: Path, read: Read) -> Iterator[Blocker]:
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
            yield Blocker("untrusted_project", message, self.about.program)

    def switch(self, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
        if kind not in LISTS or (kind == "tool" and name in CORE_TOOLS):
            return None
        layers = [read(path) for path in self.switches(project)]
        if configured(name, (off for layer in layers for off in members(dig(layer, *LISTS[kind])))):
            return None
        found: str | None = name
        if kind == "server":
            extensions = map(read, sorted(self.folder.glob("extensions/*/gemini-extension.json")))
            lists = (members(file.get("mcpServers")) for file in (*layers, *extensions))
            found = configured(name, (server for servers in lists for server in servers))
            toggles = read(self.folder / "mcp-server-enablement.json")
            if found and dig(toggles, found.lower(), "enabled") is False:
                return None
        return Switch(self.file(project), LISTS[kind], found, listed=True) if found else None


def _trust_level(rules: Json, folder: Path) -> object:
    """Of the rules that cover the folder, the one with the longest path decides."""
    for path in sorted(rules, key=len, reverse=True):
        top = Path(path).parent if rules[path] == "TRUST_PARENT" else Path(path)
        if folder.is_relative_to(top.resolve()):
            return rules[path]
    return None


def _filled(text: str, env: Env, *, drop_unset: bool = False) -> str:
    def value(found: re.Match[str]) -> str:
        name, default = found[1] or found[2], found[3]
        if default is not None:
            return env.get(name) or default
        return env.get(name, "" if drop_unset else found[0])

    return VARIABLE.sub(value, text)
