"""Look for gitleaks configs, without importing what it takes to read one."""

from __future__ import annotations

import os
from pathlib import Path
from typing import NamedTuple

from jouet.base.caller import Caller
from jouet.base.settings import WIND_GITLEAKS

PATH_VARIABLE, TEXT_VARIABLE = "GITLEAKS_CONFIG", "GITLEAKS_CONFIG_TOML"
IN_REPOSITORY = ".gitleaks.toml"


class Source(NamedTuple):
    path: Path
    """The file, or for `text` the name that messages give it."""
    named_by: str = ""
    """The setting or variable that says there is such a file."""
    text: str | None = None
    of_repository: bool = False


def find(caller: Caller) -> list[Source]:
    places, env = caller.places, caller.env
    root = caller.worktree.root if caller.worktree else None
    found = []
    if named := caller.settings[WIND_GITLEAKS]:
        path = places.home / named[2:] if named.startswith("~/") else places.config / named
        found.append(Source(path, WIND_GITLEAKS.key))
    elif os.path.lexists(usual := places.config / "gitleaks.toml"):
        found.append(Source(usual))
    if named := env.get(PATH_VARIABLE, ""):
        found.append(Source((root or caller.cwd) / named, PATH_VARIABLE))
    if text := env.get(TEXT_VARIABLE):
        found.append(Source(Path(TEXT_VARIABLE), text=text))
    if root and os.path.lexists(theirs := f"{root}/{IN_REPOSITORY}"):
        found.append(Source(Path(theirs), of_repository=True))
    return found
