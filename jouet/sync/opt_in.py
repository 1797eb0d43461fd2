"""Store where a repository has agreed to send its state. Without this file, none of it leaves."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import msgspec

from jouet.base import files
from jouet.base.records import Record
from jouet.sync import OPT_IN

# One part of a ref's name, in lower case because a remote's file system may ignore case.
ID = r"\A(?!.*\.lock\Z)(?=.{1,100}\Z)[a-z0-9]+(?:[._-][a-z0-9]+)*\Z"


class OptIn(Record, frozen=True):
    id: Annotated[str, msgspec.Meta(pattern=ID)] | None = None
    """The repository's name in the personal repository. None if its state doesn't go there."""
    remotes: dict[str, tuple[str, ...]] = msgspec.field(default_factory=dict)
    """The collections that go to each of the repository's own remotes."""
    urls: dict[str, str] = msgspec.field(default_factory=dict)
    """Where each of those pointed. The yes was for that address, and not for its name."""
    recall: bool = False
    """What its sessions said goes to the personal repository too."""

    @property
    def stays_here(self) -> tuple[str, ...]:
        """Name what someone who has enabled only recall may believe to travel too."""
        if self.recall and not (self.id or self.remotes):
            return ("this repository's handoffs and notes, until you run `jouet sync enable`",)
        return ()


def read(common_dir: Path) -> OptIn:
    hint = "run `jouet sync disable`, then `jouet sync enable`"
    return files.read_state(common_dir / OPT_IN, OptIn, hint) or OptIn()


def write(common_dir: Path, choice: OptIn) -> None:
    files.replace(common_dir / OPT_IN, msgspec.json.format(msgspec.json.encode(choice)) + b"\n")


def remove(common_dir: Path) -> bool:
    """False if the repository had not opted in."""
    try:
        (common_dir / OPT_IN).unlink()
    except FileNotFoundError:
        return False
    return True
