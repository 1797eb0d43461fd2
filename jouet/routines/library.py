"""Find, trust and create routines. Nothing here runs one."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from hashlib import sha256
from pathlib import Path
from typing import Literal

from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.errors import NotFound, Precondition, Usage
from jouet.base.text import shorten
from jouet.rules import script
from jouet.rules.trust_store import Agreements
from jouet.store.config_repo import ConfigRepo, login

# Lua's errors have room for a file name of 59 bytes.
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,49}")
NAMING = "use up to 50 letters, digits, dots, dashes and underscores"
SUFFIXES = (".lua", ".luau")
FIRST_COMMENT = re.compile(r"(?m)^[ \t]*--(?:\[=*\[\s*|-*)(.*?)(?:\]=*\].*)?$")
MAX_DESCRIPTION = 200
TEMPLATE = Path(__file__).with_name("template.lua")

Source = Literal["user", "repository"]


@dataclass(frozen=True, slots=True)
class Routine:
    name: str
    source: Source
    path: Path
    status: Literal["ready", "untrusted", "broken", "ignored"] = "ready"
    description: str = ""
    note: str = ""
    """Why it is broken or ignored."""
    text: str = ""
    """Read once, so that what is shown, trusted and run is the same."""

    @property
    def digest(self) -> str:
        return sha256(ascii([self.name, self.text]).encode()).hexdigest()


def everything(caller: Caller) -> list[Routine]:
    """The user's, then the repository's. The first with a name owns it."""
    owners: dict[str, Path] = {}
    routines = []
    for source, path in _files(caller):
        if (owner := owners.setdefault(path.stem, path)) is path:
            routines.append(_read(caller, source, path))
        else:
            note = f"{owner} has that name"
            routines.append(Routine(path.stem, source, path, "ignored", note=note))
    return routines


def runnable(caller: Caller, name: str) -> Routine:
    found = (_read(caller, source, path) for source, path in _files(caller) if path.stem == name)
    routine = next(found, None)
    if routine is None:
        raise NotFound(f"there is no routine {name}", hint="see `jouet routine list`")
    if routine.status == "broken":
        raise Precondition(f"routine {name} doesn't load: {routine.note}")
    if routine.status == "untrusted":
        hint = "`jouet routine trust` shows it, for the user to agree"
        raise Precondition(f"{routine.path} is new or changed, and not trusted", hint=hint)
    return routine


def agree(caller: Caller, shown: list[Routine]) -> None:
    agreements = Agreements(caller, write=True)
    for routine in shown:
        agreements.give(routine.digest, "routine")


def untrust(caller: Caller) -> bool:
    everything(caller)  # This finds the trust that 0.2.0 gave under the folder's former name.
    return Agreements(caller, write=True).withdraw("routine")


def create(caller: Caller, name: str) -> tuple[Routine, tuple[str, ...]]:
    """Commit the template as one of the user's routines. Also returns any warnings."""
    if not NAME.fullmatch(name):
        raise Usage(f"{name!r} can't name a routine; {NAMING}")
    relative = f"routines/{name}.lua"
    with ConfigRepo(caller).writing() as writer:
        for _, path in _files(caller):
            # Two files whose names differ only in case are one file on macOS.
            if path.stem.casefold() == name.casefold():
                raise Precondition(f"{path} exists", hint="edit it, or choose another name")
        contents = {relative: TEMPLATE.read_bytes()}
        recorded = writer.change(contents, who=login(caller), what=f"Create routine {name}", why="")
    return _read(caller, "user", caller.places.config / relative), recorded.left_out


def _files(caller: Caller) -> Iterator[tuple[Source, Path]]:
    folders: dict[Source, Path] = {"user": caller.places.config / "routines"}
    if caller.worktree:
        folders["repository"] = caller.worktree.root / ".jouet/routines"
    for source, folder in folders.items():
        for name in sorted(os.listdir(folder)) if folder.is_dir() else ():
            # Editors keep their lock files and backups under hidden names.
            if name.endswith(SUFFIXES) and not name.startswith("."):
                yield source, folder / name


def _read(caller: Caller, source: Source, path: Path) -> Routine:
    routine = Routine(path.stem, source, path)
    try:
        text = _text(path, caller.worktree.root if source != "user" and caller.worktree else None)
    except Precondition as error:
        return replace(routine, status="broken", note=error.message)
    comment = FIRST_COMMENT.search(text)
    description = shorten(comment[1].strip(), MAX_DESCRIPTION) if comment else ""
    routine = replace(routine, description=description, text=text)
    if problem := script.check(text, path.name):
        return replace(routine, status="broken", note=problem)
    if source == "user" or Agreements(caller, write=True).since(routine.digest, "routine"):
        return routine
    return replace(routine, status="untrusted")


def _text(path: Path, within: Path | None) -> str:
    if not NAME.fullmatch(path.stem):
        raise Precondition(f"{path.stem!r} can't name a routine; {NAMING}")
    try:
        if not path.is_file():
            raise Precondition(f"{path} is not a file")
        if within and not path.resolve().is_relative_to(within.resolve()):
            raise Precondition(f"{path} is a link that leaves the repository")
        return files.read_text(path)
    except OSError as error:
        raise Precondition(f"{path} can't be read: {error.strerror}") from error
