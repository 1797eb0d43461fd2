"""Record when each agent's hooks last ran and what went wrong in them, for `jouet doctor`.

Crashes, of hooks and of commands, are kept apart for `jouet share`, by their place alone.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from jouet.base.caller import Caller
from jouet.base.errors import Failed, describe
from jouet.base.files import make_folder, remove_older
from jouet.base.journal import Journal
from jouet.base.places import Places
from jouet.base.text import shorten

SEGMENT_BYTES = 64 << 10
SEGMENTS_KEPT = 2
MAX_MESSAGE = 400
RECENT_SECONDS = 24 * 3600
HEARD_SECONDS = 14 * 86400  # How long it is remembered that a session's hooks ran.
ROOT = Path(__file__).parents[2]
PACKAGES = (ROOT / "jouet", ROOT / "gitstate")


class Fault(NamedTuple):
    at: float
    agent: str
    event: str
    message: str
    skipped_rule: bool = False
    """Whether a call went on that not every rule had judged."""


def fired(places: Places, agent: str) -> None:
    _touch(f"{places.state}/fired/{agent}")


def plugin_of(agent: str) -> str:
    """Return the name under which `fired` notes that it was the agent's plugin which answered."""
    return f"{agent}-plugin"


def last_fired(places: Places, agent: str) -> float | None:
    mark = places.state / "fired" / agent
    return mark.stat().st_mtime if mark.exists() else None


def heard_from(places: Places, agent: str, *names: str | None) -> None:
    """Note that the agent has run a hook in the sessions and folders of these names."""
    for name in filter(None, names):
        _touch(_heard_mark(places, agent, name))


def last_heard_from(places: Places, agent: str, *names: str | None) -> float:
    """When the agent last ran a hook in any of these sessions and folders, or else 0."""
    marks = (_heard_mark(places, agent, name) for name in filter(None, names))
    return max(map(os.path.getmtime, filter(os.path.exists, marks)), default=0.0)


def first_heard_from(places: Places, agent: str) -> float:
    """A moment from which on every session in which the agent ran a hook is noted."""
    marks = (places.state / "heard").glob(f"{agent}-*")
    return min(map(os.path.getmtime, marks), default=last_fired(places, agent) or 0.0)


def forget_old_sessions(caller: Caller) -> None:
    remove_older(caller.places.state / "heard", caller.clock() - HEARD_SECONDS)


def fault(
    caller: Caller, agent: str, event: str, what: Exception | str, *, skipped_rule: bool = False
) -> None:
    """Never raises: where the log can't be written, there is nobody left to tell."""
    from jouet.base.redact import redact

    message = what if isinstance(what, str) else describe(what)
    agent, event, message = (shorten(redact(text), MAX_MESSAGE) for text in (agent, event, message))
    entry = Fault(round(caller.clock(), 3), agent, event, message)._asdict()
    with suppress(OSError):
        _journal(caller.places).append(entry | {"skipped_rule": skipped_rule or None})
    if not isinstance(what, str):
        crash(caller, what)


@contextmanager
def logging_faults(caller: Caller, agent: str, event: str) -> Iterator[None]:
    """Log an exception and go on, around a step that the next ones don't depend on."""
    try:
        yield
    except Exception as error:
        fault(caller, agent, event, error)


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
    """The place of each, such as `jouet/base/text.py:12`."""
    lines = _journal(places, "crashes").newest_first()
    return [line["place"] for line in lines if isinstance(line.get("place"), str)]


def faults(places: Places) -> list[Fault]:
    """Oldest first."""
    lines = _journal(places).newest_first()
    shapes = Fault._fields, Fault._fields[:-1]
    return [Fault(**line) for line in lines if tuple(line) in shapes][::-1]


def recent_faults(caller: Caller) -> list[Fault]:
    since = caller.clock() - RECENT_SECONDS
    return [fault for fault in faults(caller.places) if fault.at >= since]


def _heard_mark(places: Places, agent: str, name: str) -> str:
    return f"{places.state}/heard/{agent}-{crc32(ascii(name).encode()):08x}"


def _touch(mark: str) -> None:
    try:
        os.utime(mark)
    except FileNotFoundError:
        make_folder(Path(mark).parent)
        Path(mark).touch()


def _journal(places: Places, name: str = "faults") -> Journal:
    return Journal(places.state / name, SEGMENT_BYTES, SEGMENTS_KEPT)
