"""Cache a result together with a stamp of what it was made from."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

import msgspec

from jouet import __version__
from jouet.base import files
from jouet.base.caller import Caller
from jouet.sessions.cache import fingerprint

Value = TypeVar("Value")


class Kept(Generic[Value]):
    """One file for each `question`. A file that is damaged or can't be written is a miss."""

    def __init__(self, caller: Caller, kind: type[Value], name: str, *question: object) -> None:
        self.kind = kind
        self.path: Path = caller.places.cache / "kept" / f"{name}-{fingerprint(str(question)):x}"

    def get(self, seal: object = None) -> Value | None:
        """With no `seal`, whatever is there, however old."""
        with suppress(OSError, ValueError):
            kept_seal, _, body = self.path.read_bytes().partition(b"\n")
            if seal is None or kept_seal == _digest(seal):
                return msgspec.json.decode(body, type=self.kind)
        return None

    def put(self, value: Value, seal: object = None) -> Value:
        with suppress(OSError):
            files.replace(self.path, _digest(seal) + b"\n" + msgspec.json.encode(value))
        return value


def _digest(seal: object) -> bytes:
    return b"%x" % fingerprint(f"{__version__} {seal}")
