"""Store the line that each pending wind note starts a session with, and who has had it.

The notebook posts them ready-made, so that showing one takes neither git nor msgspec.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from jouet.base import files
from jouet.base.places import Places

SESSIONS_BEFORE_LAPSE = 3
# Stands for the option that names the session. No printable text holds it, so no note can.
AUTHOR = "\0"


class Line(NamedTuple):
    id: str
    repository: str | None
    text: str


def folder(places: Places) -> Path:
    return places.state / "wind-notes"


def post(places: Places, lines: Iterable[Line]) -> None:
    """Replace the lines that wait to be shown, most pressing first."""
    path, content = folder(places) / "lines.json", json.dumps(list(lines)).encode()
    if not path.exists() or path.read_bytes() != content:
        files.replace(path, content)


def has_lapsed(places: Places, id: str) -> bool:
    return len(_audience(places, id)) >= SESSIONS_BEFORE_LAPSE


def mark_shown(places: Places, id: str, listener: bytes) -> None:
    if listener not in _audience(places, id):
        with _shown(places, id).open("ab") as shown:
            shown.write(listener + b"\n")


def read(places: Places) -> list[Line]:
    return [Line(*row) for row in json.loads((folder(places) / "lines.json").read_bytes())]


def _shown(places: Places, id: str) -> Path:
    return folder(places) / f"{id}.shown"


def _audience(places: Places, id: str) -> list[bytes]:
    try:
        return _shown(places, id).read_bytes().splitlines()
    except FileNotFoundError:
        return []
