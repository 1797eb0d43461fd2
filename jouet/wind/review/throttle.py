"""Decide when the stop hook looks at a session.

Until then it imports nothing that reads a transcript.
"""

from __future__ import annotations

import os
from pathlib import Path
from zlib import crc32

from jouet.base import detached
from jouet.base.caller import Caller

EVERY_SECONDS = 600
LARGE_BYTES = 1 << 20
TRANSCRIPT_VARIABLE = "JOUET_REVIEWED_TRANSCRIPT"


def folder(caller: Caller) -> Path:
    return caller.places.state / "wind-reviews" / "turns"


def look_if_due(caller: Caller, transcript: Path) -> None:
    size = transcript.stat().st_size if transcript.is_file() else 0
    stamp = folder(caller) / f"{crc32(os.fsencode(transcript)):08x}"
    if not (size and detached.take_turn(caller, stamp, EVERY_SECONDS)):
        return
    if size > LARGE_BYTES or transcript.suffix == ".zst":
        env = {**caller.env, TRANSCRIPT_VARIABLE: str(transcript)}
        detached.start(Caller(caller.cwd, env, caller.pid), "jouet.wind.review.suggesting")
    else:
        from jouet.wind.review.suggesting import consider

        consider(caller, transcript)
