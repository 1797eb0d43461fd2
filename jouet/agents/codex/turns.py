"""Codex names a turn's folder in a `turn_context` record."""

from __future__ import annotations

from msgspec import Raw, Struct
from msgspec.json import Decoder


class Context(Struct):
    cwd: str | None = None


class Record(Struct):
    type: str | None = None
    payload: Context | None = None


RECORD = Decoder(Record)


def folder(raw: Raw) -> str | None:
    record = RECORD.decode(raw)
    return record.payload.cwd if record.type == "turn_context" and record.payload else None
