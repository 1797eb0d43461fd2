"""Describe Codex's settings. It runs only the hooks that `config.toml` trusts."""

from __future__ import annotations

import hashlib
import json
import re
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
    has_our_hooks,
    members,
)
from jouet.base.documents import Json, Tables, dig
from jouet.base.places import Worktree

SYSTEM = Path("/etc/codex")
EVERYWHERE = "Codex has no switch for this in one repository, so it goes off in all of them"


class CodexServer(ServerEntry, total=False):
    env_vars: list[str | Json]
    enabled_tools: list[str] | None
    disabled_tools: list[str]


class CodexTrust:
    """Codex's record of reviewed hooks: a hash of each, filed under its position in its file.

    Codex doesn't document this format. If it changes, Codex asks its user to review our hooks.
    """

    def __init__(self, path: Path) -> None:
        self.path = path

    def granted(self, config: Json, file: Path, handlers: list[Handler]) -> Tables:
        edits: Tables = {}
        for handler in handlers:
            state = _state(config, file, handler)
            if state.get("trusted_hash") != (digest := fingerprint(handler)):
                edits[_table(file, handler)] = state | {"trusted_hash": digest}
        return edits

    def carried(self, config: Json, file: Path, old: list[Handler], new: list[Handler]) -> Tables:
        if old == new:
            return {}
        # Editing never reorders an event's hooks, so equal ones pair up in order.
        places: dict[str, list[Handler]] = {}
        for handler in reversed(new):
            places.setdefault(_identity(handler), []).append(handler)
        edits: Tables = {_table(file, handler): None for handler in old}
        for handler in old:
            if same := places.get(_identity(handler)):
                edits[_table(file, same.pop())] = _state(config, file, handler) or None
        return {table: state for table, state in edits.items() if dig(config, *table) != state}

    def project(self, root: Path) -> tuple[tuple[str, ...], Json]:
        return ("projects", str(root.resolve())), {"trust_level": "trusted"}

    def disabled(self, config: Json, file: Path, handlers: list[Handler]) -> list[Handler]:
        return [one for one in handlers if _state(config, file, one).get("enabled") is False]


def fingerprint(handler: Handler) -> str:
    hook = {"event_name": _snake(handler.event), "hooks": [{"async": False} | handler.fields]}
    matcher = {"matcher": handler.matcher} if handler.matcher else {}
    text = json.dumps(hook | matcher, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode(errors="replace")).hexdigest()


def _identity(handler: Handler) -> str:
    return json.dumps([handler.event, handler.matcher, handler.fields], sort_keys=True)


def _table(file: Path, handler: Handler) -> tuple[str, ...]:
    _, event, group, _, place = handler.at
    return "hooks", "state", f"{file}:{_snake(str(event))}:{group}:{place}"


def _state(config: Json, file: Path, handler: Handler) -> Json:
    state = dig(config, *_table(file, handler))
    return state if isinstance(state, dict) else {}


def _snake(event: str) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", event).lower()


class CodexSettings(AgentSettings):
    @property
    def trust(self) -> CodexTrust:
        return CodexTrust(self.folder / "config.toml")

    def lacking_folder(self, worktree: Worktree) -> Path | None:
        folder = worktree.root / self.about.folder_name
        return None if self.project(worktree) == worktree.root or folder.is_dir() else folder

    def file(self, project: Path | None = None) -> Path:
        usual, config = self.hook_files(project)
        return config if not has_our_hooks(usual) and has_our_hooks(config) else usual

    def hook_files(self, project: Path | None = None) -> list[Path]:
        """Codex warns at every start if both of these have hooks."""
        usual = super().file(project)
        return [usual, usual.with_name("config.toml")]

    def launch(self, fields: Json, env: Env) -> Launch:
        """Codex takes an entry as written, and passes on only the variables that it names."""
        entry, plain = checked(fields, CodexServer), super().launch(fields, env)
        passed = entry.get("env_vars", ())
        names = (one if isinstance(one, str) else str(one.get("name")) for one in passed)
        return plain._replace(
            env={name: env[name] for name in names if name in env} | plain.env,
            only=entry.get("enabled_tools"),
            without=entry.get("disabled_tools", []),
        )

    def switches(self, project: Path | None) -> list[Path]:
        return [file.with_name("config.toml") for file in super().switches(project)]

    def all_switches(self, project: Path | None) -> list[Path]:
        enforced = SYSTEM / "requirements.toml", SYSTEM / "managed_config.toml"
        return [*enforced, *self.switches(project), SYSTEM / "config.toml"]

    def switched_off(self, settings: Json) -> bool | None:
        said = (dig(settings, "features", name) for name in ("hooks", "codex_hooks"))
        return next((not on for on in said if on is not None), None)

    def blockers(self, folder: Path, read: Read) -> Iterator[Blocker]:
        path, key = SYSTEM / "requirements.toml", "allow_managed_hooks_only"
        if read(path).get(key) is True:
            yield Blocker("switched_off", f"{path} bars your own hooks with {key}", path)

    def switch(self, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
        """A switch goes in the `config.toml` that defines the part.

        Codex has no private file for a project, and a server's table that held only
        `enabled = false` would be an error for anyone who doesn't define that server elsewhere.
        """
        layers = self.switches(project)
        if kind == "server":
            found = _table_switch(layers, "mcp_servers", name, read)
        elif kind == "plugin":
            found = _table_switch(layers, "plugins", name, read)
        else:
            found = _skill_switch(layers[-1], name, read) if kind == "skill" else None
        if found and project and found.path == layers[-1]:
            return found._replace(warning=EVERYWHERE)
        return found


def _table_switch(layers: list[Path], section: str, name: str, read: Read) -> Switch | None:
    for path in layers:
        tables = dig(read(path), section)
        # A plugin's table is named `plugin@marketplace`.
        names = {str(key).partition("@")[0]: key for key in members(tables)}
        if key := configured(name, members(tables)) or names.get(configured(name, names) or ""):
            on = dig(tables, key, "enabled") is not False
            return Switch(path, (section, key, "enabled"), False) if on else None
    return None


def _skill_switch(path: Path, name: str, read: Read) -> Switch | None:
    said = [
        dig(entry, "enabled")
        for entry in members(dig(read(path), "skills", "config"))
        if name in (dig(entry, "name"), Path(str(dig(entry, "path"))).parent.name)
    ]
    if said and said[-1] is False:
        return None
    return Switch(path, ("skills", "config"), {"name": name, "enabled": False}, listed=True)
