"""Remember how this machine stood with the personal repository after its last sync."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

import msgspec

from jouet.base import files

FILE = "jouet-standing.json"  # In the git dir.


class Hold(msgspec.Struct, frozen=True):
    """A file of which each side keeps its own version. Versions are blob ids, or None for no file.

    The histories are merged all the same, so only this remembers what the two last agreed on.
    """

    kind: Literal["conflict", "blocked", "refused"]
    why: str
    base: str | None
    ours: str | None
    theirs: str | None


class Standing(msgspec.Struct, frozen=True):
    seen: str | None = None
    """The remote's commit, as last merged or pushed."""
    holds: dict[str, Hold] = {}
    mark: str | None = None
    """`ConfigRepo.mark` at a time when nothing was left to move."""
    refused: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()

    @classmethod
    def read(cls, git_dir: Path) -> Standing:
        hint = f"move {git_dir} aside, and the next sync merges the files as they are"
        return files.read_state(git_dir / FILE, cls, hint) or cls()

    def write(self, git_dir: Path) -> None:
        files.replace(git_dir / FILE, msgspec.json.encode(self))
