"""What the disk says that an agent had loaded. Each question is answered once."""

from __future__ import annotations

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import gitstate
from jouet.agents import load
from jouet.agents.switches import SWITCHABLE, switches
from jouet.agents.wiring import Json, wiring
from jouet.caller import Caller
from jouet.context import probing
from jouet.errors import Precondition
from jouet.files import MAX_STATE_BYTES, read_start, read_toml


class Server(NamedTuple):
    name: str
    characters: int
    on: bool
    since: float


class Disk:
    def __init__(self, caller: Caller, consulted: Callable[[Path], object]) -> None:
        """`consulted` is told of each file that an answer rests on."""
        self.caller = caller
        self.consulted = consulted
        self.files = cache(self._files)
        self.skills = cache(self._skills)
        self.servers = cache(self._servers)
        self.settings = cache(self._settings)
        self.written = cache(_written)
        self.committed = cache(self._committed)

    def existed(self, path: Path, at: float) -> bool:
        return self.written(path) <= at or self.committed(path) <= at

    def _files(self, agent: str, cwd: str | None) -> dict[Path, int]:
        """The instruction files, with their characters. Without a folder, only the user's."""
        paths = load.instruction_files(agent, self.caller.env, _folder(cwd))
        for path in paths:
            self.consulted(path)
        return {path: len(load.text_of(path)) for path in paths}

    def _skills(self, agent: str, cwd: str | None) -> list[load.Skill]:
        found = load.skills(agent, self.caller.env, _folder(cwd))
        for skill in found:
            self.consulted(skill.path)
        return [skill for skill in found if self._is_on(agent, cwd, "skill", skill.name)]

    def _servers(self, agent: str, cwd: str | None) -> list[Server]:
        """Those whose definitions have been measured."""
        self.consulted(probing.folder(self.caller))
        known = probing.known(self.caller.at(_folder(cwd) or self.caller.places.home))
        return [
            Server(name, characters, self._is_on(agent, cwd, "server", name), since)
            for (owner, name), (characters, since) in known.items()
            if owner == agent
        ]

    def _is_on(self, agent: str, cwd: str | None, kind: str, name: str) -> bool:
        if agent not in SWITCHABLE:
            return False
        own = wiring(agent, self.caller.env)
        return switches(agent).switch(own, kind, name, _folder(cwd), self.settings) is not None

    def _settings(self, path: Path) -> Json:
        self.consulted(path)
        return _parsed(path)

    def _committed(self, path: Path) -> float:
        """When it was last added to git."""
        with suppress(gitstate.GitStateError, ValueError):
            repository = gitstate.Repository.find(path.parent, self.caller.env)
            asked = "-1", "--format=%ct", "--diff-filter=A"
            return float(repository.git("log", *asked, "--", f":(literal){path}"))
        return math.inf


def _folder(cwd: str | None) -> Path | None:
    with suppress(OSError):
        return Path(cwd) if cwd and Path(cwd).is_absolute() and Path(cwd).is_dir() else None
    return None


def _written(path: Path) -> float:
    with suppress(OSError):
        return path.stat().st_mtime
    return math.inf


def _parsed(path: Path) -> Json:
    """An agent loads nothing from settings that it can't read."""
    from jouet.splice.jsontext import JsonText

    with suppress(OSError, Precondition):
        if path.suffix == ".toml":
            return read_toml(path)
        return dict(JsonText(read_start(path, MAX_STATE_BYTES), path, comments=True).data)
    return {}
