"""Codex's switches go in the `config.toml` that defines the part.

Codex has no private file for a project, and a server's table that held only `enabled = false`
would be an error for anyone who doesn't define that server elsewhere.
"""

from __future__ import annotations

from pathlib import Path

from jouet.agents.switches import Read, Switch, configured, members
from jouet.agents.wiring import Wiring
from jouet.base.documents import dig

EVERYWHERE = "Codex has no switch for this in one repository, so it goes off in all of them"


def switch(agent: Wiring, kind: str, name: str, project: Path | None, read: Read) -> Switch | None:
    layers = agent.switches(project)
    if kind == "server":
        found = _table(layers, "mcp_servers", name, read)
    elif kind == "plugin":
        found = _table(layers, "plugins", name, read)
    else:
        found = _skill(layers[-1], name, read) if kind == "skill" else None
    if found and project and found.path == layers[-1]:
        return found._replace(warning=EVERYWHERE)
    return found


def _table(layers: list[Path], section: str, name: str, read: Read) -> Switch | None:
    for path in layers:
        tables = dig(read(path), section)
        # A plugin's table is named `plugin@marketplace`.
        names = {str(key).partition("@")[0]: key for key in members(tables)}
        if key := configured(name, members(tables)) or names.get(configured(name, names) or ""):
            on = dig(tables, key, "enabled") is not False
            return Switch(path, (section, key, "enabled"), False) if on else None
    return None


def _skill(path: Path, name: str, read: Read) -> Switch | None:
    said = [
        dig(entry, "enabled")
        for entry in members(dig(read(path), "skills", "config"))
        if name in (dig(entry, "name"), Path(str(dig(entry, "path"))).parent.name)
    ]
    if said and said[-1] is False:
        return None
    return Switch(path, ("skills", "config"), {"name": name, "enabled": False}, listed=True)
