"""Set or unset one of jouet's own settings in the user's files, and keep the rest as it is."""

from __future__ import annotations

from difflib import get_close_matches
from pathlib import Path
from typing import Any

import tomlkit

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.documents import saved_like, split_bom
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.locks import locked
from jouet.base.settings import ALL, EXPECTED, MACHINE, Setting

PATIENCE_SECONDS = 10
SYNCED, LOCAL = "config.toml", "config.local.toml"


def named(key: str) -> Setting[Any]:
    if key not in ALL:
        section = key.partition(".")[0]
        is_section = any(known.startswith(f"{section}.") for known in ALL)
        # What was typed as a section may be a setting's own name, as in `runner.enabled`.
        close = [known for known in ALL if known.endswith(f".{section}") and not is_section]
        close = close or get_close_matches(key, ALL, n=1)
        hint = f"did you mean {close[0]}?" if close else "`jouet settings` lists them"
        raise NotFound(f"there is no setting {key}", hint=hint)
    if isinstance(ALL[key].default, dict):
        raise Usage(f"{key} holds tables", hint=f"edit {SYNCED} to change them")
    return ALL[key]


def put(caller: Caller, setting: Setting[Any], value: object, *, local: bool = False) -> Path:
    """Write it where it takes effect, and return that file."""
    if not setting.accepts(value):
        expected = setting.expected or EXPECTED[type(setting.default)]
        raise Usage(f"{setting.key} must be {expected}, not {value!r}")
    local_file = caller.places.config / LOCAL
    local = local or setting.open_to == MACHINE or _has(local_file, setting)
    path = local_file if local else caller.places.config / SYNCED
    _edit(caller, path, setting, value)
    return path


def remove(caller: Caller, setting: Setting[Any]) -> list[Path]:
    """Return the files that had it."""
    paths = [caller.places.config / name for name in (SYNCED, LOCAL)]
    had = [path for path in paths if _has(path, setting)]
    for path in had:
        _edit(caller, path, setting, None)
    return had


def remove_from_list(caller: Caller, setting: Setting[list[str]], entry: str) -> None:
    """Take an entry out of the list in each file, even in one that the other overrides."""
    for path in (caller.places.config / name for name in (SYNCED, LOCAL)):
        try:
            listed = _value(path, setting)
        except (Precondition, OSError):  # A broken file is passed over, as when settings are read.
            continue
        if isinstance(listed, list) and entry in listed:
            _edit(caller, path, setting, [other for other in listed if other != entry])


def _has(path: Path, setting: Setting[Any]) -> bool:
    return _value(path, setting) is not None


def _value(path: Path, setting: Setting[Any]) -> object:
    section, name = setting.key.split(".")
    table = files.read_toml(path).get(section) if path.exists() else None
    return table.get(name) if isinstance(table, dict) else None


def _edit(caller: Caller, path: Path, setting: Setting[Any], value: object) -> None:
    section, name = setting.key.split(".")
    with locked(caller.places.state / "settings.flock", PATIENCE_SECONDS):
        text = ""
        if path.exists():
            files.read_toml(path)  # This names the line of a mistake.
            text = path.read_bytes().decode()
        document = tomlkit.parse(split_bom(text)[1])
        if not isinstance(table := document.setdefault(section, tomlkit.table()), dict):
            raise Usage(f"{section} is not a table in {path}", hint="remove that line")
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
        files.replace(path, saved_like(text, document.as_string()).encode())
