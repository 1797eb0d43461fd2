"""Remember what setup created, so that uninstalling leaves what was there before.

It holds paths, key names, whitespace and jouet's own entries, and nothing that the user wrote.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from jouet.base import files
from jouet.base.places import Places


class Marks(msgspec.Struct, omit_defaults=True):
    """What we know about one file."""

    created: bool = False
    blank: str | None = None
    """All that it held, if that was only whitespace."""
    added: list[str] = []
    """Fields and tables that we added, and that don't show by themselves that they are ours."""
    shared: bool = False
    """Whether it had other hooks before ours."""
    padding: dict[str, str] = {}
    """The whitespace in each container that was empty before we filled it."""
    written: dict[str, dict[str, Any]] = {}
    """The fields that we last gave each event's hook, which tells them from the user's edits."""
    since: float = 0
    """When our hooks were put in it."""
    checksum: int = 0
    """Of the text that we wrote, for a file that is ours as a whole."""
    names_launcher: bool = False
    approved_in: list[str] = []
    """The folders in which we had the agent approve our MCP server."""


class Footprint(msgspec.Struct, omit_defaults=True):
    files: dict[str, Marks] = {}
    folders: set[str] = set()

    @classmethod
    def load(cls, places: Places) -> Footprint:
        try:
            return msgspec.json.decode(_path(places).read_bytes(), type=cls)
        except (OSError, ValueError):
            return cls()  # Uninstalling still finds our hooks, and may leave a `{}` behind.

    def save(self, places: Places) -> None:
        path = _path(places)
        self.files = {name: marks for name, marks in self.files.items() if marks != Marks()}
        if self.files:
            self.make_room(path)
            files.replace(path, msgspec.json.encode(self))
        elif path.exists():
            self.remove(path)

    def make_room(self, path: Path) -> None:
        self.folders |= {str(folder) for folder in path.parents if not folder.exists()}

    def remove(self, path: Path) -> None:
        """Delete a file, and the folders that we made for it unless they hold something else."""
        path.unlink()
        with suppress(OSError):
            for folder in path.parents:
                if str(folder) not in self.folders:
                    return
                folder.rmdir()
                self.folders.remove(str(folder))


def _path(places: Places) -> Path:
    return places.state.resolve() / "setup.json"
