"""The queue's files in the state folder."""

from __future__ import annotations

from pathlib import Path
from typing import TypeVar

import msgspec

from jouet import files
from jouet.caller import Caller
from jouet.errors import Precondition

PATIENCE_SECONDS = 10

T = TypeVar("T")


def folder(caller: Caller) -> Path:
    return caller.places.state / "work"


def read(path: Path, shape: type[T]) -> T | None:
    """A damaged file is an error, since taking it as empty would lose leases or lift the cap."""
    try:
        return msgspec.json.decode(path.read_bytes(), type=shape)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeError) as error:
        raise Precondition(f"{path} is damaged: {error}", hint="delete it to start anew") from error


def write(path: Path, value: object) -> None:
    files.replace(path, msgspec.json.encode(value))
