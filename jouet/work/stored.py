"""The queue's files in the state folder."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

import msgspec

from jouet import files
from jouet.caller import Caller

PATIENCE_SECONDS = 10

T = TypeVar("T")


def folder(caller: Caller) -> Path:
    return caller.places.state / "work"


def read(path: Path, shape: type[T]) -> T | None:
    """A damaged file is an error, since taking it as empty would lose leases or lift the cap."""
    return files.read_state(path, shape, "delete it to start anew")


def write(path: Path, value: object) -> None:
    files.replace(path, msgspec.json.encode(value))
