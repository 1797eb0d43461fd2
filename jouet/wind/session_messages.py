"""Choose the suggestions that a session starts with, and remember who has had each.

The notebook posts them ready-made, so that showing one takes neither git nor msgspec.
"""

from __future__ import annotations

import json
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet import ledger
from jouet.base import files
from jouet.base.caller import Caller
from jouet.base.locks import locked
from jouet.base.places import Places

LINES_PER_SESSION = 2
SESSIONS_BEFORE_LAPSE = 3
PATIENCE_SECONDS = 0.5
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


def tell(caller: Caller, session: str | None) -> list[str]:
    """The lines for a session that starts here. It is counted once among those who had each."""
    places = caller.places
    here = caller.worktree and ledger.repository_of(caller.worktree)
    waiting = [line for line in _posted(caller) if line.repository in (None, here)]
    if not waiting:
        return []
    listener = ascii(session or caller.clock()).encode()
    with locked(folder(places) / "shown.flock", PATIENCE_SECONDS):
        due = [line for line in waiting if not has_lapsed(places, line.id)][:LINES_PER_SESSION]
        for line in due:
            if listener not in _audience(places, line.id):
                with _shown(places, line.id).open("ab") as shown:
                    shown.write(listener + b"\n")
    named = session and session.isprintable() and "`" not in session
    author = f" --author {shlex.quote(session)}" if session and named else ""
    return [line.text.replace(AUTHOR, author) for line in due]


def _posted(caller: Caller) -> list[Line]:
    with suppress(FileNotFoundError, ValueError, TypeError):
        return _read(caller.places)
    if not folder(caller.places).exists():
        return []
    from jouet.wind.notebook import Notebook

    Notebook(caller).refresh()
    return _read(caller.places)


def _read(places: Places) -> list[Line]:
    return [Line(*row) for row in json.loads((folder(places) / "lines.json").read_bytes())]


def _shown(places: Places, id: str) -> Path:
    return folder(places) / f"{id}.shown"


def _audience(places: Places, id: str) -> list[bytes]:
    try:
        return _shown(places, id).read_bytes().splitlines()
    except FileNotFoundError:
        return []
