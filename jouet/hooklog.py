"""When each agent's hooks last fired, and what went wrong in them, for `jouet doctor`.

Crashes, of hooks and of commands, are kept apart for `jouet share`, by their place alone.
"""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jouet.caller import Caller
from jouet.errors import Failed, describe
from jouet.journal import Journal
from jouet.places import Places
from jouet.text import shorten

SEGMENT_BYTES = 64 << 10
SEGMENTS_KEPT = 2
MAX_MESSAGE = 400
ROOT = Path(__file__).parent.parent
PACKAGES = (ROOT / "jouet", ROOT / "gitstate")


class Fault(NamedTuple):
    at: float
    agent: str
    event: str
    message: str


def fired(places: Places, agent: str) -> None:
    mark = places.state / "fired" / agent
    try:
        mark.touch()
    except FileNotFoundError:
        mark.parent.mkdir(parents=True, exist_ok=True)
        mark.touch()


def last_fired(places: Places, agent: str) -> float | None:
    mark = places.state / "fired" / agent
    return mark.stat().st_mtime if mark.exists() else None


def fault(caller: Caller, agent: str, event: str, what: Exception | str) -> None:
    """Never raises: where the log can't be written, there is nobody left to tell."""
    from jouet.redact import redact

    message = what if isinstance(what, str) else describe(what)
    texts = (shorten(redact(text), MAX_MESSAGE) for text in (agent, event, message))
    with suppress(OSError):
        _journal(caller.places).append(Fault(round(caller.clock(), 3), *texts)._asdict())
    if not isinstance(what, str):
        crash(caller, what)


def crash(caller: Caller, error: BaseException) -> None:
    """Keep where an unexpected exception left our own code. Its message may be private."""
    from traceback import walk_tb

    from gitstate import GitStateError

    if isinstance(error, Failed | GitStateError | OSError):
        return
    frames = ((Path(frame.f_code.co_filename), n) for frame, n in walk_tb(error.__traceback__))
    ours = [(file, line) for file, line in frames if any(map(file.is_relative_to, PACKAGES))]
    if ours:
        file, line = ours[-1]
        with suppress(OSError):
            _journal(caller.places, "crashes").append({"place": f"{file.relative_to(ROOT)}:{line}"})


def crashes(places: Places) -> list[str]:
    """The place of each, such as `jouet/text.py:12`."""
    lines = _journal(places, "crashes").newest_first()
    return [line["place"] for line in lines if isinstance(line.get("place"), str)]


def faults(places: Places) -> list[Fault]:
    """Oldest first."""
    lines = _journal(places).newest_first()
    return [Fault(**line) for line in lines if tuple(line) == Fault._fields][::-1]


def _journal(places: Places, name: str = "faults") -> Journal:
    return Journal(places.state / name, SEGMENT_BYTES, SEGMENTS_KEPT)
