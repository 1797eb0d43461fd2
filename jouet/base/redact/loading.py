"""Read a gitleaks config, and keep its last good version in the state folder.

The kept version spares each hook the reading, and stays in force while the file is broken.
"""

from __future__ import annotations

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

import msgspec

from jouet import __version__
from jouet.base import files
from jouet.base.errors import Precondition
from jouet.base.places import Places
from jouet.base.redact import gitleaks
from jouet.base.redact.gitleaks import Allowing, Config, Rule, compiled, spelled
from jouet.base.redact.sources import Source
from jouet.base.settings import WIND_GITLEAKS
from jouet.base.text import printable, shorten, unicode

Table = dict[str, Any]

MAX_EXTENDS = 2
"""gitleaks follows a chain of configs no further."""
COMPILING_SECONDS = 2
MAX_ID = 60


class _Extend(msgspec.Struct, rename=spelled):
    path: str = ""
    url: str = ""
    use_default: bool = False
    disabled_rules: list[str] = []


class _File(Allowing):
    rules: list[Table] = msgspec.field(default_factory=list)
    extend: _Extend = msgspec.field(default_factory=_Extend)


def load(source: Source, places: Places, root: Path | None) -> Config:
    """Never raises, since what is being stored must not be lost to a broken config."""
    kept_at = _place(places, source)
    kept = _kept(kept_at)
    path = unicode(source.path)
    if kept and kept.path == path and all(_stamp(f) == was for f, was in kept.stamps.items()):
        return kept
    config = Config(path, unicode(kept_at), {}, of_repository=source.of_repository)
    try:
        _fill(config, _extended(source, root, config.stamps, MAX_EXTENDS))
    except (Precondition, OSError, RecursionError) as error:
        config.broken = printable(unicode(str(error)))
        config.rules, config.allowlists = (kept.rules, kept.allowlists) if kept else ([], [])
    config.keep()
    return config


def last_named(places: Places) -> list[Config]:
    """Return the config that `wind.gitleaks` last named, if it ever named one."""
    kept = _kept(_place(places, Source(Path(), WIND_GITLEAKS.key)))
    return [kept] if kept else []


def _place(places: Places, source: Source) -> Path:
    key = source.named_by == WIND_GITLEAKS.key or (str(source.path), source.text)
    return places.state / "gitleaks" / f"{crc32(ascii(key).encode()):08x}.json"


def _kept(path: Path) -> Config | None:
    with suppress(OSError, ValueError, msgspec.DecodeError):
        return msgspec.json.decode(path.read_bytes(), type=Config)
    return None


def _stamp(path: str) -> str:
    with suppress(OSError, ValueError):
        stat = os.stat(path)
        return f"{__version__} {stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    return __version__


def _fill(config: Config, file: _File) -> None:
    config.allowlists = [file.allowlist, *file.allowlists]
    config.unread = shorten(printable(file.extend.path or file.extend.url), 200)
    config.uses_default = file.extend.use_default
    deadline = time.thread_time() + COMPILING_SECONDS

    def check_time() -> None:
        if config.of_repository and time.thread_time() > deadline:
            raise Precondition(gitleaks.too_slow(config.path))

    # A rule without a regex is about file names, or amends a rule of another config.
    for number, table in enumerate(file.rules, 1):
        if "regex" in table:
            name = f"rule {shorten(printable(str(table.get('id', number))), MAX_ID)}"
            try:
                config.rules.append(_rule(table))
            except ValueError as error:
                config.skipped.append(f"{name} can't be used ({error})")
            check_time()
    allowlists = [one for rule in config.rules for one in (rule.allowlist, *rule.allowlists)]
    for allowlist in (*config.allowlists, *allowlists):
        for pattern in (*allowlist.regexes, *allowlist.paths):
            compiled(pattern)
            check_time()


def _rule(table: Table) -> Rule:
    rule = msgspec.convert(table, Rule)
    if not (regex := rule.regex and compiled(rule.regex)):
        raise ValueError("its regex is not in Go's syntax, or is too large")
    if not 0 <= rule.secret_group <= regex.groups:
        raise ValueError(f"its regex has no group {rule.secret_group}")
    return rule


def _extended(source: Source, root: Path | None, stamps: dict[str, str], depth: int) -> _File:
    """Return the config on top of those that it extends. Its `extend` is what was not followed."""
    file = _read(source, stamps)
    # gitleaks starts from the folder that it runs in, which is nearly always the worktree's top.
    folders = filter(None, [source.path.parent, root]) if depth and file.extend.path else ()
    others = [folder / file.extend.path for folder in folders]
    stamps |= {name: _stamp(name) for name in map(unicode, others)}
    if not (other := next(filter(os.path.isfile, others), None)):
        return file
    base = _extended(Source(other), root, stamps, depth - 1)
    own = {rule["id"]: rule for rule in file.rules if isinstance(rule.get("id"), str)}
    disabled = set(file.extend.disabled_rules)
    for inherited in base.rules:
        if (id := str(inherited.get("id"))) in own:
            _inherit(own[id], inherited)
        elif id not in disabled:
            file.rules.append(inherited)
    file.allowlists += [base.allowlist, *base.allowlists]
    file.extend = base.extend
    return file


def _read(source: Source, stamps: dict[str, str]) -> _File:
    path = source.path
    stamps[unicode(path)] = _stamp(unicode(path))
    if source.text is None and not os.path.isfile(path):  # Reading a pipe would never end.
        named = f"{source.named_by} names {path}, which" if source.named_by else path
        raise Precondition(f"{named} is not a file" if path.exists() else f"{named} doesn't exist")
    try:
        document = files.read_toml(path) if source.text is None else files.parse_toml(source.text)
        return msgspec.convert(_lowered(document), _File)
    except ValueError as error:
        raise Precondition(f"{path} is not a gitleaks config: {error}") from error


def _inherit(rule: Table, base: Table) -> None:
    """A rule adds to the lists of the one with its id, and replaces its other fields."""
    for key, value in base.items():
        if isinstance(value, list) and isinstance(rule.get(key), list):
            rule[key] += value
        else:
            rule.setdefault(key, value)


def _lowered(value: Any) -> Any:
    if isinstance(value, dict):
        return {key.lower(): _lowered(each) for key, each in value.items()}
    return list(map(_lowered, value)) if isinstance(value, list) else value
