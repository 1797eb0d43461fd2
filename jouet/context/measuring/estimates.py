"""Estimate from disk the parts that an agent loaded and its transcript doesn't show."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

import gitstate
from jouet import agents
from jouet.agents import context_parts
from jouet.agents.context_parts import Kind
from jouet.agents.settings import configured
from jouet.base.caller import Caller
from jouet.base.documents import Json
from jouet.base.errors import Precondition
from jouet.context import probe_servers
from jouet.context.measuring.measured import Carried, Day, Measured
from jouet.context.measuring.timeline import brief


class Server(NamedTuple):
    name: str
    characters: int
    on: bool
    since: float


class Disk:
    """What the disk says that an agent had loaded. Each question is answered once."""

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

    def _files(self, agent: str, cwd: str | None, version: str | None = None) -> dict[Path, int]:
        """The instruction files, with their characters. Without a folder, only the user's."""
        start = context_parts.Start(self.caller.env, _folder(cwd), self.settings, version)
        paths = context_parts.instruction_files(agents.context_of(agent), start)
        for path in paths:
            self.consulted(path)
        return {path: len(context_parts.text_of(path)) for path in paths}

    def _skills(self, agent: str, cwd: str | None) -> list[context_parts.Skill]:
        found = context_parts.skills(agents.context_of(agent), self.caller.env, _folder(cwd))
        for skill in found:
            self.consulted(skill.path)
        return [skill for skill in found if self._is_on(agent, cwd, "skill", skill.name)]

    def _servers(self, agent: str, cwd: str | None) -> list[Server]:
        """Those whose definitions have been measured."""
        self.consulted(probe_servers.folder(self.caller))
        known = probe_servers.known(self.caller.at(_folder(cwd) or self.caller.places.home))
        return [
            Server(name, characters, self._is_on(agent, cwd, "server", name), since)
            for (owner, name), (characters, since) in known.items()
            if owner == agent
        ]

    def _is_on(self, agent: str, cwd: str | None, kind: str, name: str) -> bool:
        if not (known := agents.find(agent)):
            return False
        own = known.settings(self.caller.env)
        return own.switch(kind, name, _folder(cwd), self.settings) is not None

    def _settings(self, path: Path) -> Json:
        self.consulted(path)
        with suppress(OSError, Precondition):
            return probe_servers.read_settings(path)
        return {}  # An agent loads nothing from settings that it can't read.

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


Estimate = tuple[Kind, str, int, str]
"""A part's kind, name, characters and description."""


def add(session: Measured, complete: Collection[Kind], disk: Disk) -> None:
    for day in session.days:
        if any(map(_is_unplaced, day.carried)):
            day.carried = list(_placed(day.carried, session, disk))
    # What a subagent is given depends on its own definition.
    if session.parent:
        return
    for kind, estimates in ESTIMATES:
        if kind not in complete:
            for estimate in estimates(session, disk):
                for day in session.days:
                    _carry(day, *estimate)


def instructions(session: Measured, disk: Disk) -> Iterator[Estimate]:
    named = {os.path.realpath(name) for name in _seen(session, "instructions")}
    for path, characters in disk.files(session.agent, session.cwd, session.version).items():
        if not (named and os.path.realpath(path) in named) and disk.existed(path, session.started):
            yield "instructions", str(path), characters, ""


def skills(session: Measured, disk: Disk) -> Iterator[Estimate]:
    for name, path, description in disk.skills(session.agent, session.cwd):
        if disk.existed(path, session.started):
            yield "skill", name, len(f"- {name}: {description}\n"), brief(description)


def servers(session: Measured, disk: Disk) -> Iterator[Estimate]:
    """One that the session shows any sign of was on then, whatever the settings say now."""
    for name, characters, on, since in disk.servers(session.agent, session.cwd):
        spelled = configured(name, _seen(session, "server"))
        if spelled or (on and since <= session.started):
            yield "server", spelled or name, characters, ""


ESTIMATES = (("instructions", instructions), ("skill", skills), ("server", servers))


def _seen(session: Measured, kind: Kind) -> set[str]:
    return {part.name for day in session.days for part in day.carried if part.kind == kind}


def _carry(day: Day, kind: Kind, name: str, characters: int, about: str) -> None:
    part = next((one for one in day.carried if one.name == name and one.kind == kind), None)
    if part is None:
        day.carried.append(part := Carried(kind, name, 0, 0))
    part.prompts, part.exact, part.about = day.prompts, False, part.about or about
    part.characters += characters * day.prompts


def _is_unplaced(part: Carried) -> bool:
    return part.kind == "instructions" and not os.path.isabs(part.name)


def _placed(carried: list[Carried], session: Measured, disk: Disk) -> Iterator[Carried]:
    """Instructions that came as one text are shared among the files that it was made of."""
    users = disk.files(session.agent, None)
    projects = {
        path: characters
        for path, characters in disk.files(session.agent, session.cwd).items()
        if path not in users
    }
    has_users = any(_is_unplaced(part) and part.name.startswith("~/") for part in carried)
    for part in carried:
        if not _is_unplaced(part):
            yield part
            continue
        if part.name.startswith("~/"):
            files = users or {Path(part.name): 1}
        else:
            # With nothing to tell them apart, the text may be the user's alone.
            alone = {} if has_users else _there(users, session, disk)
            likest = min(filter(None, (projects, alone)), key=_unlike(part), default={})
            files = _there(likest, session, disk) or likest
            files = files or {Path(session.cwd or "", part.name): 1}
        for path, characters in files.items():
            share = part.characters * characters // sum(files.values())
            yield replace(part, name=str(path), characters=share, exact=len(files) == 1)


def _there(files: dict[Path, int], session: Measured, disk: Disk) -> dict[Path, int]:
    return {path: size for path, size in files.items() if disk.existed(path, session.started)}


def _unlike(part: Carried) -> Callable[[dict[Path, int]], int]:
    return lambda files: abs(sum(files.values()) * part.prompts - part.characters)
