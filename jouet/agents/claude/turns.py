"""Claude Code names a turn's folder in each of its records."""

from __future__ import annotations

from msgspec import Raw, Struct
from msgspec.json import Decoder


class Record(Struct):
    cwd: str | None = None


RECORD = Decoder(Record)


def folder(raw: Raw) -> str | None:
    return RECORD.decode(raw).cwd
