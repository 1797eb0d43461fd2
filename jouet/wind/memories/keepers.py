"""List the agents that keep memories.

The stop hook asks here whether there are any, so it is light.
"""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Protocol

from jouet import agents


class Keeper(Protocol):
    def files(self, env: Mapping[str, str]) -> Iterator[tuple[Path, Path | None]]:
        """Where memories may be, each with the agent's folder for its project, if it has one."""

    def project(self, folder: Path) -> Path | None:
        """The directory that such a folder stands for, if that can be told."""


def keepers() -> dict[str, Keeper]:
    return {name: agents.part(name, "memories") for name in agents.having("memories")}


def any_memory(env: Mapping[str, str]) -> bool:
    return any(os.path.isfile(path) for each in keepers().values() for path, _ in each.files(env))
