"""Codex keeps hooks in a file of their own, and runs only those that `config.toml` trusts."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from jouet.agents.wiring import FOLDER_VARIABLES, Blocker, Handler, ServerList, Wiring
from jouet.base.documents import Json, Tables, dig
from jouet.base.places import Worktree

# Codex's record of reviewed hooks: a hash of each, filed under its position in its file.
#
# Codex doesn't document this format. If it changes, Codex asks its user to review our hooks.


class CodexTrust:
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
