"""Look for gitleaks configs. Without one, nothing more is imported."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from jouet.base.caller import Caller
from jouet.base.settings import WIND_GITLEAKS

if TYPE_CHECKING:
    from jouet.base.redact.gitleaks import Config

PATH_VARIABLE, TEXT_VARIABLE = "GITLEAKS_CONFIG", "GITLEAKS_CONFIG_TOML"


class Source(NamedTuple):
    path: Path
    """The file, or for `text` the name that messages give it."""
    named_by: str = ""
    """The setting or variable that says there is such a file."""
    text: str | None = None
    of_repository: bool = False


def configs(caller: Caller) -> list[Config]:
    """Each config applies by itself, so the allowlists of one never weaken another."""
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
    if root and os.path.lexists(theirs := f"{root}/.gitleaks.toml"):
        found.append(Source(Path(theirs), of_repository=True))
    # Settings that can't be read may be the ones that name the user's config.
    forgotten = caller.settings.errors and not caller.settings[WIND_GITLEAKS]
    if not (found or forgotten):
        return []
    from jouet.base.redact import loading

    loaded = [loading.load(source, places, root) for source in found]
    return loaded + loading.last_named(places) if forgotten else loaded
