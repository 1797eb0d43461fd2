"""The parts that an agent certainly loaded, but that its transcript doesn't hold or name."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from msgspec.structs import replace

from jouet.agents.load import Kind
from jouet.agents.switches import configured
from jouet.context.measuring.disk import Disk
from jouet.context.measuring.measured import Carried, Day, Measured
from jouet.context.measuring.timeline import brief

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
    for path, characters in disk.files(session.agent, session.cwd).items():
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
