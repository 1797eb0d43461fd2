"""Moving a hook that can't take our lines out of the way, and back. Links are moved as links."""

from __future__ import annotations

import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from jouet import files
from jouet.setup.footprint import Footprint
from jouet.setup.plan import Change


def place(folder: Path, hook: str) -> Path:
    return folder.with_name(f"{folder.name}.before-jouet") / hook


def is_taken(aside: Path) -> bool:
    return os.path.lexists(aside) and not _is_neighbour(aside)


@dataclass(frozen=True, slots=True)
class Swap(Change):
    """One hook takes another's place, and a link is not followed."""

    @property
    def action(self) -> str:
        return "edit"

    @property
    def target(self) -> Path:
        return self.path


@dataclass(frozen=True, slots=True)
class SetAside(Swap):
    def is_stale(self) -> bool:
        return not os.path.lexists(self.path) or is_taken(place(self.path.parent, self.path.name))

    def make(self, footprint: Footprint) -> None:
        aside = place(self.path.parent, self.path.name)
        aside.parent.mkdir(exist_ok=True)
        # Ours is written first, so that a full disk can't leave git without the hook.
        draft = self.path.with_name(f".{self.path.name}.jouet")
        files.replace(draft, self.new or b"")
        draft.chmod(0o755)
        self.path.replace(aside)
        draft.replace(self.path)


@dataclass(frozen=True, slots=True)
class PutBack(Swap):
    def make(self, footprint: Footprint) -> None:
        aside = place(self.path.parent, self.path.stem)
        aside.replace(self.path)
        for link in filter(_is_neighbour, list(aside.parent.iterdir())):
            link.unlink()
        with suppress(OSError):  # Another hook is still in it.
            aside.parent.rmdir()


def _is_neighbour(path: Path) -> bool:
    """Whether it is one of the links that chain.sh makes."""
    folder = path.parent.name.removesuffix(".before-jouet")
    return path.is_symlink() and os.readlink(path) == f"../{folder}/{path.name}"
